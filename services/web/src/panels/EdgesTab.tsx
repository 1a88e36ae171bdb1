import { Link } from "wouter";
import { usePages, useRead } from "../api/client";
import { type Direction, selectEdge, type View } from "../graph/view";
import { AddEdge, UndoCorrection } from "../mending/buttons";
import { Badge, Empty, Loaded, Section } from "../parts/basics";
import { Name, splitName } from "../parts/names";
import { href } from "../shell/address";

const EDGES_A_PAGE = 1000;

/** Lists all of an asset's edges, whether or not they are drawn. */
export function EdgesTab({ fqn, view }: { fqn: string; view: View }) {
  return (
    <>
      <div className="spread">
        <AddEdge target={fqn} />
        <Link href={href("/explain", { target: fqn })}>Is an edge missing?</Link>
      </div>
      <CorrectedEdges fqn={fqn} />
      <Side title="Comes from" direction="upstream" fqn={fqn} view={view} />
      <Side title="Feeds" direction="downstream" fqn={fqn} view={view} />
    </>
  );
}

type SideProps = { title: string; direction: Direction; fqn: string; view: View };

function Side({ title, direction, fqn, view: { at, past } }: SideProps) {
  const query = usePages("/graph", {
    asset: fqn,
    at,
    past,
    limit: EDGES_A_PAGE,
    upstream: 0,
    downstream: 0,
    [direction]: 1,
  });
  const edges = query.data?.flatMap((page) => page.edges) ?? [];
  const count = edges.length > 0 && `${query.hasNextPage ? "over " : ""}${edges.length.toLocaleString()}`;
  return (
    <Section title={title} aside={<span className="muted">{count}</span>}>
      <Loaded query={query}>
        {() => (
          <div className="list">
            {edges.map(({ source, target, pipeline, basis, current }) => (
              <button
                type="button"
                className="neighbour"
                key={JSON.stringify([source, target, pipeline])}
                onClick={() => selectEdge(source, target)}
              >
                <Name fqn={direction === "upstream" ? source : target} />
                <small className="muted">
                  By {splitName(pipeline, "pipeline").name}, {basis} {!current && <Badge>Superseded</Badge>}
                </small>
              </button>
            ))}
            {!edges.length && <Empty>None.</Empty>}
          </div>
        )}
      </Loaded>
    </Section>
  );
}

/** A hidden edge is in no other list, so this is where it can be restored. */
function CorrectedEdges({ fqn }: { fqn: string }) {
  const corrections = useRead("/corrections", { asset: fqn }).data ?? [];
  const side = (title: string, kind: "suppress-edge" | "add-edge") => {
    const found = corrections.filter((each) => each.kind === kind);
    return (
      found.length > 0 && (
        <Section title={title}>
          <ul className="entries">
            {found.map(({ id, description, madeBy, reason }) => (
              <li key={id}>
                <code>{description}</code>
                <div className="spread">
                  <span className="muted">{[`By ${madeBy}`, reason].filter(Boolean).join(": ")}</span>
                  <UndoCorrection id={id} kind={kind} />
                </div>
              </li>
            ))}
          </ul>
        </Section>
      )
    );
  };
  return (
    <>
      {side("Hidden edges", "suppress-edge")}
      {side("Added edges", "add-edge")}
    </>
  );
}
