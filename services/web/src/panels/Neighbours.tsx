import { Link } from "wouter";
import type { Line } from "../graph/model";
import { selectEdge } from "../graph/view";
import { Badge, Empty, Section } from "../parts/basics";
import { Name } from "../parts/names";
import { href } from "../shell/address";

/** The drawn edges of one asset, as a list that a keyboard or a screen reader can reach. */
export function Neighbours({ fqn, lines }: { fqn: string; lines: Line[] }) {
  const side = (title: string, here: "source" | "target", there: "source" | "target") => {
    const found = lines.filter((line) => line[here] === fqn);
    return (
      <Section title={title}>
        <div className="list">
          {found.map((line) => (
            <button type="button" className="named" key={line.id} onClick={() => selectEdge(line.source, line.target)}>
              <Name fqn={line[there]} />
              {!line.current && <Badge>Superseded</Badge>}
            </button>
          ))}
        </div>
        {!found.length && <Empty>None in this view.</Empty>}
      </Section>
    );
  };
  return (
    <>
      {side("Comes from", "target", "source")}
      {side("Feeds", "source", "target")}
      <Link href={href("/explain", { target: fqn })}>Is an edge missing?</Link>
    </>
  );
}
