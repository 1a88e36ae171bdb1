import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { ChevronDown, ChevronUp, Plus } from "lucide-react";
import { memo } from "react";
import { AssetLink, isHidden, KindIcon, Name, splitName } from "../parts/names";
import type { Card } from "./model";
import { type Direction, expand, selectNode, toggleColumns, toggleTrace } from "./view";

export type CardNode = Node<Card, "asset">;

export const AssetCard = memo(({ data: card }: NodeProps<CardNode>) => {
  if (isHidden(card.fqn)) return <HiddenCard card={card} />;
  const { name } = splitName(card.fqn, card.kind);
  const more = (direction: Direction) => (
    <button
      type="button"
      className={`expand ${direction}`}
      title={`Show more ${direction} of ${name}`}
      onClick={() => expand(card.fqn, direction)}
    >
      <Plus aria-hidden />
    </button>
  );
  return (
    <div className="asset-card">
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <div className="head">
        <button type="button" className="named" onClick={() => selectNode(card.fqn)}>
          <KindIcon kind={card.kind} />
          <Name fqn={card.fqn} kind={card.kind} />
        </button>
        <button
          type="button"
          className="icon-button"
          title={`Columns of ${name}`}
          aria-expanded={card.open}
          onClick={() => toggleColumns(card.fqn)}
        >
          {card.open ? <ChevronUp aria-hidden /> : <ChevronDown aria-hidden />}
        </button>
      </div>
      {(card.rows.length > 0 || card.note) && (
        <div className="rows">
          {card.rows.map((column) => (
            <button
              type="button"
              key={column}
              title={column}
              className={card.lit?.includes(column) ? "lit" : undefined}
              onClick={() => toggleTrace(card.fqn, column)}
            >
              {column}
            </button>
          ))}
          {card.note && <p>{card.note}</p>}
        </div>
      )}
      {card.moreUpstream && more("upstream")}
      {card.moreDownstream && more("downstream")}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
});

/** Nothing can be asked about a hidden asset, so only a greater depth shows more of what lies beyond it. */
function HiddenCard({ card }: { card: Card }) {
  return (
    <div className="asset-card restricted">
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <div className="head">
        <AssetLink fqn={card.fqn} />
        {(card.moreUpstream || card.moreDownstream) && <span title="Raise the depth to see more beyond it">…</span>}
      </div>
      {(card.rows.length > 0 || card.note) && (
        <div className="rows">
          {card.rows.map((column) => (
            <p key={column}>hidden column</p>
          ))}
          {card.note && <p>{card.note}</p>}
        </div>
      )}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
}
