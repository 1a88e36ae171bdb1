// Each button makes one kind of correction, and asks for whatever it has not been given.
import { Archive, Check, EyeOff, Plus, Trash2, Undo2 } from "lucide-react";
import { Change } from "../parts/Change";
import { KINDS, type Kind, planCorrection, planUndo, type Request, rightFor } from "./correcting";
import { ColumnPairs, columnPairs, NameField, type Part } from "./fields";

const ASKED: Record<Kind, Part[]> = {
  "add-edge": ["source", "target"],
  "suppress-edge": ["source", "target"],
  "retire-job": ["namespace", "job"],
  "retire-pipeline": ["pipeline"],
  "delete-pipeline": ["pipeline"],
  "delete-asset": ["asset"],
  "confirm-job": ["namespace", "job"],
  "confirm-pipeline": ["pipeline"],
  "retract-run": ["namespace", "runId"],
  "retract-namespace": ["namespace"],
  "retract-token": ["token"],
};
const ICONS = { Add: Plus, Hide: EyeOff, Retire: Archive, Delete: Trash2, Confirm: Check, Retract: Undo2 };

export function Correct({ text, ...given }: Request & { text?: string }) {
  const { title, verb } = KINDS[given.kind];
  const isEdge = given.kind === "add-edge";
  // A panel knows only one end of a new edge and must guess which it is, so both ends stay open to change.
  const asked = ASKED[given.kind].filter((part) => isEdge || !given[part]);
  const Icon = ICONS[verb as keyof typeof ICONS];
  const fields = asked.length > 0 && (
    <>
      {asked.map((part) => (
        <NameField key={part} part={part} initial={given[part]} />
      ))}
      {isEdge && <ColumnPairs />}
    </>
  );
  function preview(form: FormData) {
    const typed = Object.fromEntries(asked.map((part) => [part, String(form.get(part)).trim()]));
    return planCorrection({ ...given, ...typed, columns: columnPairs(form) });
  }
  return (
    <Change title={title} verb={verb} needs={rightFor(given.kind)} fields={fields} asksReason preview={preview}>
      <Icon aria-hidden />
      {text ?? title}
    </Change>
  );
}

type Ends = { source: string; target: string };
type PipelineName = { fqn: string; namespace?: string | null };

export const AddEdge = (ends: Partial<Ends>) => <Correct kind="add-edge" {...ends} />;
/** Without `pipeline`, it hides the edge in every pipeline. */
export const HideEdge = (edge: Ends & { pipeline?: string | null; namespace?: string | null }) => (
  <Correct kind="suppress-edge" {...edge} />
);
export const DeleteAsset = ({ fqn }: { fqn: string }) => <Correct kind="delete-asset" asset={fqn} />;
export const RetireJob = (job: { namespace: string; job: string }) => <Correct kind="retire-job" {...job} />;
export const RetractRun = (run: { namespace: string; runId: string }) => <Correct kind="retract-run" {...run} />;
export const RetirePipeline = ({ fqn, namespace }: PipelineName) => (
  <Correct kind="retire-pipeline" pipeline={fqn} namespace={namespace} />
);
export const DeletePipeline = ({ fqn, namespace }: PipelineName) => (
  <Correct kind="delete-pipeline" pipeline={fqn} namespace={namespace} />
);

export function UndoCorrection({ id, kind, text }: { id: number; kind: Kind; text?: string }) {
  const { title, undoVerb } = KINDS[kind];
  return (
    <Change title={`Take back “${title}”`} verb={undoVerb} needs={rightFor(kind)} preview={() => planUndo(id)}>
      {text}
    </Change>
  );
}
