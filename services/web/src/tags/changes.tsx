import { client, get, type Schema, useRead } from "../api/client";
import { counted } from "../parts/basics";
import { Change, Field, type Plan } from "../parts/Change";
import { splitName } from "../parts/names";

type Place = { asset: string; column: string | null };
type Tagging = Place & { tag: string };

const nameOf = ({ asset, column }: Place) => [splitName(asset).name, column].filter(Boolean).join(".");
const put = async (body: Schema["TagRequest"], dryRun = false) =>
  (await client.PUT("/api/v1/tags", { body, params: { query: { dryRun } } })).data as Schema["PutTag"];
const takeBack = async ({ asset, column, tag }: Tagging) =>
  (await client.DELETE("/api/v1/tags", { params: { query: { asset, column, tag } } })).data as Schema["GivenTag"];

async function downstreamOf({ asset, column }: Place) {
  const { nodes, truncated } = await get("/graph", { asset, column, upstream: 0, downstream: 10_000, limit: 1000 });
  if (nodes.length < 2) return "Its values are not known to flow anywhere else.";
  return `Its values flow on to ${truncated ? "at least " : ""}${counted(nodes.length - 1, "other asset")}.`;
}

/** Plans to give or stop a tag. Undoing that brings back what a person had said of it before. */
async function planPut(tagging: Tagging, stop: boolean): Promise<Plan> {
  const { tag, asset, column, replaced } = await put({ ...tagging, stop, reason: "" }, true);
  const place = nameOf({ asset, column: column ?? null });
  const effect = stop
    ? `${place} will no longer have the tag ${tag}, nor pass it on.`
    : `${place} will get the tag ${tag}, which follows its values until they are masked.`;
  return {
    effect: (
      <p>
        {effect} {await downstreamOf(tagging)}
        {replaced && ` This replaces the ${replaced.stop ? "stop" : "tag"} that ${replaced.madeBy} put there.`}
      </p>
    ),
    async apply(reason) {
      const { replaced } = await put({ ...tagging, stop, reason });
      return {
        said: stop ? `Stopped ${tag} at ${place}.` : `Tagged ${place} as ${tag}.`,
        undo: () => (replaced ? put(replaced) : takeBack(tagging)),
      };
    },
  };
}

export function AddTag({ asset, column }: Place) {
  const field = (form: FormData, name: string) => String(form.get(name)).trim();
  return (
    <Change
      title={`Tag ${splitName(asset).name}`}
      verb="Add the tag"
      needs="edit"
      className="button primary"
      asksReason
      fields={<TagFields asset={asset} column={column} />}
      preview={(form) => planPut({ asset, column: field(form, "column") || null, tag: field(form, "tag") }, false)}
    >
      Add a tag
    </Change>
  );
}

function TagFields({ asset, column }: Place) {
  const tags = useRead("/tags").data?.tags;
  const columns = useRead("/asset", { fqn: asset }).data?.columns.map(({ name }) => name);
  return (
    <>
      <Field label="Tag">
        <input name="tag" list="known-tags" placeholder="pii:email" autoComplete="off" required />
      </Field>
      <Field label="Column">
        <input
          name="column"
          list="known-columns"
          placeholder="The whole asset"
          autoComplete="off"
          defaultValue={column ?? ""}
        />
      </Field>
      {Object.entries({ "known-tags": tags, "known-columns": columns }).map(([id, options]) => (
        <datalist key={id} id={id}>
          {options?.map((option) => (
            <option key={option} value={option} />
          ))}
        </datalist>
      ))}
    </>
  );
}

export function StopTag({ asset, column, tag }: Tagging) {
  const title = `Stop ${tag} at ${nameOf({ asset, column })}`;
  const preview = () => planPut({ asset, column, tag }, true);
  return <Change title={title} label={title} verb="Stop" needs="edit" asksReason preview={preview} />;
}

/** Removes a tag or a stop that a person has made. */
export function TakeBack({ asset, column, tag, stop }: Tagging & { stop?: boolean }) {
  const what = `${stop ? "the stop of " : ""}${tag} from ${nameOf({ asset, column })}`;
  const effect = stop
    ? "The tag can reach it again."
    : "It keeps the tag only if something else gives it that tag too.";
  async function apply() {
    const taken = await takeBack({ asset, column, tag });
    return { said: `Removed ${what}.`, undo: () => put(taken) };
  }
  return (
    <Change
      title={`Remove ${what}`}
      label={`Remove ${what}`}
      verb="Remove"
      needs="edit"
      preview={async () => ({ effect: <p>{`${effect} ${await downstreamOf({ asset, column })}`}</p>, apply })}
    />
  );
}
