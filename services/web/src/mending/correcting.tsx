import { client, type Schema } from "../api/client";
import { Badge, counted, Notice, type Tone } from "../parts/basics";
import type { Plan } from "../parts/Change";
import { Name, splitName } from "../parts/names";

export type Kind = Schema["Correction"]["kind"];
export type Request = Partial<Schema["CorrectionRequest"]> & { kind: Kind };
type Preview = Schema["CorrectionPreview"];
type Words = { title: string; verb: string; did: string; undoVerb: string };

const words = (verb: string, did: string, noun: string, undoVerb = "Restore"): Words => ({
  title: `${verb} ${noun}`,
  verb,
  did: `${did} ${noun}`,
  undoVerb,
});

export const KINDS: Record<Kind, Words> = {
  "add-edge": words("Add", "Added", "edge", "Remove"),
  "suppress-edge": words("Hide", "Hid", "edge"),
  "retire-job": words("Retire", "Retired", "job"),
  "retire-pipeline": words("Retire", "Retired", "pipeline"),
  "delete-pipeline": words("Delete", "Deleted", "pipeline"),
  "delete-asset": words("Delete", "Deleted", "asset"),
  "confirm-job": words("Confirm", "Confirmed", "job", "Withdraw"),
  "confirm-pipeline": words("Confirm", "Confirmed", "pipeline", "Withdraw"),
  "retract-run": words("Retract", "Retracted", "run"),
  "retract-namespace": words("Retract", "Retracted", "namespace"),
  "retract-token": words("Retract", "Retracted", "token"),
};

export const rightFor = (kind: Kind) => (kind.startsWith("retract-") ? "admin" : "edit");

async function make(request: Request, dryRun = false) {
  const body = request as Schema["CorrectionRequest"];
  return (await client.POST("/api/v1/corrections", { body, params: { query: { dryRun } } })).data;
}

async function undo(id: number, dryRun = false) {
  const params = { path: { correction_id: id }, query: { dryRun } };
  return (await client.DELETE("/api/v1/corrections/{correction_id}", { params })).data;
}

export async function planCorrection(request: Request): Promise<Plan> {
  const preview = (await make(request, true)) as Preview;
  return {
    effect: <Effect preview={preview} />,
    async apply(reason) {
      const made = (await make({ ...request, reason })) as Schema["Correction"];
      return { said: `${KINDS[made.kind].did} ${made.description}.`, undo: () => undo(made.id) };
    },
  };
}

export async function planUndo(id: number): Promise<Plan> {
  const preview = (await undo(id, true)) as Preview;
  const { kind, description, redo } = preview;
  return {
    effect: <Effect preview={preview} />,
    async apply() {
      await undo(id);
      return { said: `Took back “${KINDS[kind].title} ${description}”.`, undo: redo ? () => make(redo) : undefined };
    },
  };
}

const OUTCOMES: Record<Schema["ChangedEdge"]["after"], [string, Tone]> = {
  current: ["current", "good"],
  past: ["past", "warn"],
  absent: ["not shown", "bad"],
};

function Effect({ preview }: { preview: Preview }) {
  const { description, effect, edges, total, complete } = preview;
  return (
    <>
      <code>{description}</code>
      <p>{effect}</p>
      {total === 0 && complete && <Notice tone="warn">No edge would change now.</Notice>}
      {!!total && (
        <strong>
          {complete ? "" : "At least "}
          {counted(total, "edge")} would change{edges.length < total && `, of which ${edges.length} are listed`}
        </strong>
      )}
      {!complete && <Notice tone="warn">It bears on too many assets for all of them to be examined here.</Notice>}
      {edges.length > 0 && (
        <ul className="card entries outcomes">
          {edges.map(({ source, target, pipeline, after }) => (
            <li
              key={JSON.stringify([source, target, pipeline])}
              title={pipeline ? splitName(pipeline).name : undefined}
            >
              <Name fqn={source} />
              <span className="muted">→</span>
              <Name fqn={target} />
              <Badge tone={OUTCOMES[after][1]}>{OUTCOMES[after][0]}</Badge>
            </li>
          ))}
        </ul>
      )}
    </>
  );
}
