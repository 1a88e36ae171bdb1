import type { ReactNode } from "react";
import { client, get, type Schema, useRead } from "../api/client";
import { Loaded, Notice } from "../parts/basics";
import { Change, Field, type Plan } from "../parts/Change";

export const KINDS: Record<string, string> = { asset: "Asset", pipeline: "Pipeline", owner: "Owner", tag: "Tag" };

export const addWatch = (body: Schema["WatchRequest"]) => client.POST("/api/v1/watches", { body });
export const removeWatch = (id: number) =>
  client.DELETE("/api/v1/watches/{watch_id}", { params: { path: { watch_id: id } } });

const COVERS: Record<string, (name: string) => string> = {
  asset: (name) => `when something goes wrong with ${name} or upstream of it, and when that clears`,
  pipeline: (name) => `when something goes wrong with what ${name} writes or upstream of it, and when that clears`,
  owner: (name) => `when something goes wrong with what ${name} owns or upstream of it, and when that clears`,
  tag: (name) => `when the tag ${name} reaches somewhere new`,
};

/** An asset or pipeline may be given by any unique ending of its name. */
async function wholeName(kind: string, ending: string) {
  if (kind !== "asset" && kind !== "pipeline") return { name: ending };
  const hits = (await get("/names", { ending, limit: 5 })).hits.filter((hit) => hit.type === kind);
  if (hits.length > 1) throw new Error(`Several have that name. Give one of ${hits.map((hit) => hit.fqn).join(", ")}`);
  if (hits[0]) return { name: hits[0].fqn, namespace: hits[0].namespace };
  return { name: (await (kind === "asset" ? get("/asset", { fqn: ending }) : get("/pipeline", { fqn: ending }))).fqn };
}

async function planWatch(form: FormData): Promise<Plan> {
  const [kind = "", typed = "", channel = ""] = ["kind", "name", "channel"].map((key) =>
    `${form.get(key) ?? ""}`.trim(),
  );
  if (!channel) throw new Error("A watch needs a channel");
  const { name, namespace } = await wholeName(kind, typed);
  const earlier = await get("/watches");
  if (earlier.some((each) => each.kind === kind && each.name === name && each.channel === channel))
    return { effect: <p>{`${channel} watches ${name} already.`}</p> };
  return {
    effect: <p>{`${channel} will be told ${COVERS[kind]?.(name)}.`}</p>,
    async apply() {
      const { data: added } = await addWatch({ channel, namespace, [kind]: name });
      const isNew = added && !earlier.some(({ id }) => id === added.id);
      return { said: `${channel} now watches ${name}.`, undo: isNew ? () => removeWatch(added.id) : undefined };
    },
  };
}

type Subject = { kind?: string; name?: string };

export function AddWatch({ children, ...subject }: Subject & { children: ReactNode }) {
  return (
    <Change title="Add a watch" verb="Watch" needs="edit" fields={<WatchFields {...subject} />} preview={planWatch}>
      {children}
    </Change>
  );
}

function WatchFields({ kind, name }: Subject) {
  return (
    <>
      <Field label="Kind">
        <select name="kind" defaultValue={kind}>
          {Object.entries(KINDS).map(([value, label]) => (
            <option key={value} value={value}>
              {label}
            </option>
          ))}
        </select>
      </Field>
      <Field label="Name">
        <input name="name" defaultValue={name} autoComplete="off" required />
      </Field>
      <Loaded query={useRead("/channels")}>
        {(channels) =>
          channels.length ? (
            <Field label="Channel">
              <select name="channel">
                {channels.map((channel) => (
                  <option key={channel.name} value={channel.name}>
                    {channel.name}
                  </option>
                ))}
              </select>
            </Field>
          ) : (
            <Notice tone="warn">There is no channel to tell yet. An admin adds one on the Watches page.</Notice>
          )
        }
      </Loaded>
    </>
  );
}
