import type { Schema } from "../api/client";
import { AssetLink, PipelineLink } from "../parts/names";

const SOURCES = { facet: "an event", catalog: "the catalog", rule: "a rule", person: "a person" };

/** How a place came by a tag. */
export function Origin({ place: { via, sources } }: { place: Schema["TaggedColumn"] }) {
  if (!via) return `Given by ${sources.map((source) => SOURCES[source]).join(" and ")}`;
  return (
    <>
      <AssetLink fqn={via.asset} column={via.column} />
      <small className="muted">
        through <PipelineLink fqn={via.pipeline} />
      </small>
    </>
  );
}
