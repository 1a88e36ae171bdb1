import { ArrowDown } from "lucide-react";
import type { Schema } from "../api/client";
import { lineId } from "../graph/model";
import { selectEdge } from "../graph/view";
import { Empty, Notice } from "../parts/basics";
import { PipelineLink, splitName } from "../parts/names";
import { How } from "./EdgePanel";

type Hop = Schema["TracedLink"];

export const hopKey = ({ source, target, column }: Hop) =>
  JSON.stringify([source, target, column.source, column.target, column.type]);
export const columnName = (fqn: string, column: string | null) =>
  [splitName(fqn).short, column].filter(Boolean).join(".");

export function Untraced({ path }: { path: Schema["Graph"] }) {
  if (!path.nodes.some((node) => node.untraced)) return null;
  return <p className="muted">Some jobs nearby report no column lineage, so the path may go on.</p>;
}

/** Lists the hops of the traced column's path, from its furthest sources to its furthest consumers. */
export function PathTab({ path }: { path: Schema["Graph"] }) {
  const depths = new Map(path.nodes.map(({ fqn, depth }) => [fqn, depth]));
  const position = ({ source, target }: Hop) => (depths.get(source) ?? 0) + (depths.get(target) ?? 0);
  const edges = Map.groupBy(path.edges, lineId);
  return (
    <>
      {path.truncated && <Notice tone="warn">The path is cut: these are only its nearest hops.</Notice>}
      {!path.trace.length && <Empty>No column lineage names this column.</Empty>}
      <ol className="hops" aria-label="Hops">
        {path.trace
          .toSorted((a, b) => position(a) - position(b))
          .map((hop) => (
            <li key={hopKey(hop)} className={hop.column.masking ? "masked" : undefined}>
              <button type="button" onClick={() => selectEdge(hop.source, hop.target)}>
                <span>{columnName(hop.source, hop.column.source)}</span>
                <span className="inline">
                  <ArrowDown aria-label="to" />
                  <How link={hop.column} />
                </span>
                <strong>
                  {columnName(hop.target, hop.column.target)}
                  {hop.column.target === null && " (every row)"}
                </strong>
              </button>
              <Makers hop={hop} edges={edges.get(lineId(hop)) ?? []} />
            </li>
          ))}
      </ol>
      <Untraced path={path} />
    </>
  );
}

/** Each pipeline that makes a hop may do so in a way of its own. */
function Makers({ hop: { column }, edges }: { hop: Hop; edges: Schema["GraphEdge"][] }) {
  const isSame = (each: Hop["column"]) =>
    each.source === column.source && each.target === column.target && each.type === column.type;
  return edges.map(({ pipeline, basis, columns }) => {
    const own = columns?.find(isSame);
    return (
      own && (
        <div key={pipeline} className="muted">
          {own.expression && <code className="expression">{own.expression}</code>}
          <p>
            {own.masking ? "Masked by" : "By"} <PipelineLink fqn={pipeline} />, {basis}
          </p>
        </div>
      )
    );
  });
}
