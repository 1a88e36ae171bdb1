import { type Schema, useRead } from "../api/client";
import { Loaded, Notice, Section } from "../parts/basics";
import { Change } from "../parts/Change";
import { AssetLink, PipelineLink, splitName } from "../parts/names";
import { Table } from "../parts/Table";
import { useParams, useTitle } from "../shell/address";
import { TagLink } from "../tags/TagLink";
import { AddWatch, addWatch, KINDS, removeWatch } from "./AddWatch";
import { Channels } from "./Channels";

type Watch = Schema["Watch"];

export function Watches() {
  useTitle("Watches");
  const asset = useParams().get("asset");
  const watches = useRead("/watches");
  const channels = watches.data?.filter((each) => each.kind === "asset" && each.name === asset).map((w) => w.channel);
  return (
    <main className="page">
      <header>
        <h1>Watches</h1>
        <p className="muted">
          A watch tells a channel when something goes wrong, there or upstream, and when it clears.
        </p>
      </header>
      {asset && channels && (
        <Notice tone={channels.length ? "good" : "info"}>
          <div className="spread">
            {splitName(asset).name}{" "}
            {channels.length ? `is watched by ${channels.join(", ")}.` : "has no watch of its own."}
            <AddWatch kind="asset" name={asset}>
              Watch this asset
            </AddWatch>
          </div>
        </Notice>
      )}
      <Section title="What is watched" aside={<AddWatch>Add a watch</AddWatch>}>
        <Loaded query={watches}>
          {(rows) => (
            <Table
              rows={rows}
              rowKey={(watch) => watch.id}
              empty="Nothing is watched yet."
              columns={[
                {
                  head: "Watched",
                  look: "long",
                  sortBy: (watch) => watch.name,
                  cell: (watch) => <Subject {...watch} />,
                },
                { head: "Kind", sortBy: (watch) => watch.kind, cell: (watch) => KINDS[watch.kind] ?? watch.kind },
                { head: "Channel", look: "long", sortBy: (watch) => watch.channel, cell: (watch) => watch.channel },
                { head: "Added by", look: "long", cell: (watch) => watch.madeBy },
                { head: "Change", hideHead: true, look: "tight", cell: (watch) => <RemoveWatch {...watch} /> },
              ]}
            />
          )}
        </Loaded>
      </Section>
      <Channels watches={watches.data ?? []} />
    </main>
  );
}

function Subject({ kind, name }: Watch) {
  if (kind === "asset") return <AssetLink fqn={name} />;
  if (kind === "pipeline") return <PipelineLink fqn={name} />;
  return kind === "tag" ? <TagLink tag={name} /> : name;
}

function RemoveWatch({ id, kind, name, channel }: Watch) {
  async function apply() {
    await removeWatch(id);
    return { said: `${channel} no longer watches ${name}.`, undo: () => addWatch({ channel, [kind]: name }) };
  }
  const effect = (
    <p>
      {channel} will no longer be told of {name}, unless another watch covers it.
    </p>
  );
  return <Change title="Remove this watch" verb="Remove" needs="edit" preview={async () => ({ effect, apply })} />;
}
