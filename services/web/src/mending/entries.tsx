import { client, type Schema } from "../api/client";
import { Badge, counted, Notice } from "../parts/basics";
import type { Plan } from "../parts/Change";

export type EntryChange = Schema["EntryChange"];
export type Setting = EntryChange["setting"];

export const NOUNS: Record<Setting, string> = {
  namespaceToServiceMapping: "mapping",
  tableAliases: "alias",
  pathRules: "path rule",
  pipelineRules: "pipeline rule",
};

async function send(changes: EntryChange[], dryRun = false) {
  const request = { body: { changes }, params: { query: { dryRun } } };
  return (await client.POST("/api/v1/system/settings/entries", request)).data as Schema["ChangedEntries"];
}

function sentence({ setting, key, before, after }: EntryChange, done: boolean) {
  const entry = (value: string) => `the ${NOUNS[setting]} ${key}${value && ` → ${value}`}`;
  if (after === null) return `${done ? "Removed" : "Remove"} ${entry(before ?? "")}.`;
  if (before === null) return `${done ? "Added" : "Add"} ${entry(after)}.`;
  return `${done ? "Changed" : "Change"} ${entry(before)} to ${after}.`;
}

/** The server refuses the preview, the change and its undoing if another admin has changed an entry meanwhile. */
export async function planEntries(wanted: EntryChange[]): Promise<Plan> {
  const { changes, preview } = await send(wanted, true);
  if (!changes.length || !preview) return { effect: <Notice>That is how it is already.</Notice> };
  return {
    effect: (
      <>
        {changes.map((change) => (
          <p key={JSON.stringify(change)}>{sentence(change, false)}</p>
        ))}
        <Moves moves={preview.moves} total={preview.total} noun="asset" />
        <Moves moves={preview.pipelineMoves} total={preview.pipelineTotal} noun="pipeline" />
        {preview.total + preview.pipelineTotal === 0 && <Notice tone="warn">No name would change now.</Notice>}
      </>
    ),
    async apply() {
      const made = await send(changes);
      return { said: made.changes.map((change) => sentence(change, true)).join(" "), undo: () => send(made.undo) };
    },
  };
}

const [LISTED_MOVES, LISTED_NAMES] = [100, 5];

function Moves({ moves, total, noun }: { moves: Schema["Move"][]; total: number; noun: string }) {
  if (!total) return null;
  return (
    <>
      <strong>
        {counted(total, noun)} would change, in past lineage too
        {total > LISTED_MOVES && `. These are the first ${LISTED_MOVES}`}
      </strong>
      <ul className="card entries moves">
        {moves.slice(0, LISTED_MOVES).map(({ change, before, after }) => (
          <li key={`${change} ${after}`}>
            <Badge tone={change === "move" || change === "resolved" ? "info" : "warn"}>{change}</Badge>
            {before.slice(0, LISTED_NAMES).map((name) => (
              <code key={name} className="muted">
                {name}
              </code>
            ))}
            {before.length > LISTED_NAMES && <small>and {(before.length - LISTED_NAMES).toLocaleString()} more</small>}
            <code>→ {after}</code>
          </li>
        ))}
      </ul>
    </>
  );
}
