import type { Schema } from "../api/client";
import { Badge, Code, Notice, Section, Table } from "./basics";
import { AssetLink, PipelineLink } from "./names";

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
      <Table heads={["Kind", "What is not known", "Where", "To close it"]} rows={[...rows.values()]}>
        {(alike) => {
          const commands = new Set(alike.flatMap((spot) => spot.commands.map((words) => words.map(quoted).join(" "))));
          return (
            <>
              <td className="tight">
                <Badge tone="warn">{alike[0].kind}</Badge>
              </td>
              <td>{alike[0].text}</td>
              <td>
                <div className="list">
                  {alike.map((spot) => (
                    <Place key={JSON.stringify(spot)} spot={spot} />
                  ))}
                </div>
              </td>
              <td>
                {alike[0].fix}
                {commands.size > 0 && <Code text={[...commands].join("\n")} />}
              </td>
            </>
          );
        }}
      </Table>
    </Section>
  );
}

function Place({ spot }: { spot: Spot }) {
  return (
    <div>
      {spot.assets.map((fqn) => (
        <div key={fqn}>
          <AssetLink fqn={fqn} />
        </div>
      ))}
      {spot.job && <div className="muted long">{spot.job}</div>}
      {spot.pipeline && <PipelineLink fqn={spot.pipeline} />}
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
