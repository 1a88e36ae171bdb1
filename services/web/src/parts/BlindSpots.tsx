import type { Schema } from "../api/client";
import { Badge, Code, Notice, Section } from "./basics";
import { AssetLink, PipelineLink } from "./names";
import { Table } from "./Table";

type Spot = Schema["BlindSpot"];

const quoted = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'\\''`)}'`);

/** Blind spots that differ only in what they point to share a row. */
export function BlindSpots({ spots }: { spots: Spot[] }) {
  const rows = new Map<string, [Spot, ...Spot[]]>();
  for (const spot of spots) {
    const alike = rows.get(spot.text);
    if (alike) alike.push(spot);
    else rows.set(spot.text, [spot]);
  }
  return (
    <Section title="Blind spots">
      <Table
        rows={[...rows.values()]}
        rowKey={([spot]) => spot.text}
        columns={[
          { head: "Kind", look: "tight", cell: ([spot]) => <Badge tone="warn">{spot.kind}</Badge> },
          { head: "What is not known", cell: ([spot]) => spot.text },
          {
            head: "Where",
            cell: (alike) => (
              <div className="list">
                {alike.map((spot) => (
                  <Place key={JSON.stringify(spot)} spot={spot} />
                ))}
              </div>
            ),
          },
          { head: "To close it", cell: (alike) => <Fixes alike={alike} /> },
        ]}
      />
    </Section>
  );
}

function Fixes({ alike }: { alike: Spot[] }) {
  const commands = new Set(alike.flatMap((spot) => spot.commands.map((words) => words.map(quoted).join(" "))));
  return (
    <div>
      {[...new Set(alike.map((spot) => spot.fix))].map((fix) => (
        <p key={fix}>{fix}</p>
      ))}
      {commands.size > 0 && <Code text={[...commands].join("\n")} />}
    </div>
  );
}

function Place({ spot }: { spot: Spot }) {
  return (
    <div className="place">
      {spot.assets.map((fqn) => (
        <div key={fqn}>
          <AssetLink fqn={fqn} />
        </div>
      ))}
      {spot.job && <div className="muted long">Job {spot.job}</div>}
      {spot.pipeline && (
        <div className="muted">
          Pipeline <PipelineLink fqn={spot.pipeline} />
        </div>
      )}
    </div>
  );
}

export function Incomplete({ listsAny }: { listsAny: boolean }) {
  return (
    <Notice tone="warn">
      {listsAny ? "This answer is not complete." : "Nothing is listed, but that is no all-clear."} The blind spots below
      say what Lineway cannot see.
    </Notice>
  );
}
