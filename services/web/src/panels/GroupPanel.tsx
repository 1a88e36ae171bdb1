import { ArrowRight, Ungroup } from "lucide-react";
import type { Schema } from "../api/client";
import { type Card, lineId } from "../graph/model";
import type { Troubles } from "../graph/useModel";
import { selectEdge, selectNode, ungroup } from "../graph/view";
import { counted } from "../parts/basics";
import { Name } from "../parts/names";
import { AssetState } from "../parts/states";

export function GroupPanel({ group, troubles }: { group: Card; troubles?: Troubles }) {
  return (
    <>
      <h1>{group.name}</h1>
      <div className="spread">
        <span className="muted">{group.place}</span>
        <button type="button" className="button" onClick={() => ungroup(group.id)}>
          <Ungroup aria-hidden /> Ungroup
        </button>
      </div>
      <div className="list">
        {group.members.toSorted().map((fqn) => {
          const state = troubles?.get(fqn)?.state;
          return (
            <button type="button" className="named" key={fqn} onClick={() => selectNode(fqn)}>
              <Name fqn={fqn} />
              {state && <AssetState state={state} />}
            </button>
          );
        })}
      </div>
    </>
  );
}

/** Lists the edges that a line to or from a group stands for. */
export function GroupEdges({ edges }: { edges: Schema["GraphEdge"][] }) {
  const pairs = [...new Map(edges.map((edge) => [lineId(edge), edge]))];
  return (
    <>
      <h1>{counted(pairs.length, "edge")}</h1>
      <div className="list">
        {pairs.map(([id, { source, target }]) => (
          <button type="button" className="named pair" key={id} onClick={() => selectEdge(source, target)}>
            <Name fqn={source} />
            <ArrowRight aria-label="to" />
            <Name fqn={target} />
          </button>
        ))}
      </div>
    </>
  );
}
