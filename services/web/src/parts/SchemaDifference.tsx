import type { Schema } from "../api/client";
import { Badge } from "./basics";

type Difference = Pick<Schema["SchemaChange"], "added" | "removed" | "noLongerSeen" | "retyped">;

export function SchemaDifference({ of }: { of: Difference }) {
  const changes = [
    ...of.removed.map((name) => ["bad", `− ${name}`] as const),
    ...of.added.map((name) => ["good", `+ ${name}`] as const),
    ...of.noLongerSeen.map((name) => ["warn", `${name} no longer seen`] as const),
    ...of.retyped.map(({ name, before, after }) => ["warn", `${name}: ${before} → ${after}`] as const),
  ];
  return (
    <div className="inline">
      {changes.map(([tone, text]) => (
        <Badge key={text} tone={tone}>
          {text}
        </Badge>
      ))}
    </div>
  );
}
