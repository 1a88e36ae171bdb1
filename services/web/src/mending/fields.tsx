import { Plus } from "lucide-react";
import { type ComponentProps, useId, useState } from "react";
import { useRead } from "../api/client";
import { Field } from "../parts/Change";
import { useSettled } from "../parts/Search";

const LABELS = {
  source: "From asset",
  target: "To asset",
  asset: "Asset",
  pipeline: "Pipeline",
  namespace: "Job namespace",
  job: "Job",
  runId: "Run id",
  token: "Token id",
};
export type Part = keyof typeof LABELS;
const SEARCHED: Partial<Record<Part, "asset" | "pipeline">> = {
  source: "asset",
  target: "asset",
  asset: "asset",
  pipeline: "pipeline",
};

type TextFieldProps = ComponentProps<"input"> & { label: string; suggestions?: string[] };

export function TextField({ label, suggestions, ...input }: TextFieldProps) {
  const id = useId();
  return (
    <>
      <Field label={label}>
        <input list={suggestions && id} autoComplete="off" spellCheck={false} required {...input} />
      </Field>
      <datalist id={id}>
        {[...new Set(suggestions)].map((each) => (
          <option key={each} value={each} />
        ))}
      </datalist>
    </>
  );
}

/** Asks for one part of a correction, and suggests the whole names of assets and pipelines. */
export function NameField({ part, initial }: { part: Part; initial?: string | null }) {
  const [text, setText] = useState("");
  const [q, type] = [useSettled(text.trim()), SEARCHED[part]];
  const found = useRead("/search", { q, type, limit: 10 }, { enabled: !!type && !!q, keepPrevious: true });
  return (
    <TextField
      name={part}
      label={LABELS[part]}
      defaultValue={initial ?? ""}
      placeholder={type && "Type to search, and pick the whole name"}
      suggestions={type && (found.data?.hits.map((hit) => hit.fqn) ?? [])}
      onChange={(event) => setText(event.target.value)}
    />
  );
}

export function ServiceField(input: ComponentProps<"input">) {
  const catalogued = useRead("/catalog/services").data?.services.map(({ name }) => name) ?? [];
  const mapping = useRead("/system/settings/openLineageSettings").data?.config_value.namespaceToServiceMapping;
  return <TextField label="Service" suggestions={[...catalogued, ...Object.values(mapping ?? {})]} {...input} />;
}

export function ColumnPairs() {
  const [rows, setRows] = useState<number[]>([]);
  return (
    <>
      {rows.map((row) => (
        <div key={row} className="pair">
          <TextField name="sourceColumn" label="From column" required={false} />
          <TextField name="targetColumn" label="To column" required={false} />
        </div>
      ))}
      <button type="button" className="button" onClick={() => setRows([...rows, rows.length])}>
        <Plus aria-hidden />
        Link two columns
      </button>
    </>
  );
}

export function columnPairs(form: FormData) {
  const typed = (name: string) => form.getAll(name).map((value) => String(value).trim());
  const targets = typed("targetColumn");
  const pairs = typed("sourceColumn").map((source, row) => ({ source, target: targets[row] ?? "" }));
  if (pairs.some(({ source, target }) => !source !== !target)) throw new Error("Give both columns of each pair");
  return pairs.filter(({ source }) => source);
}
