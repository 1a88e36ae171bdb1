import { Handle, type Node, type NodeProps, Position } from "@xyflow/react";
import { Boxes, ChevronDown, ChevronUp, Minus, Plus, Ungroup } from "lucide-react";
import { type MouseEvent, memo, useState } from "react";
import type { Schema } from "../api/client";
import { Badge } from "../parts/basics";
import { HIDDEN_NOTE, isHidden, KindIcon } from "../parts/names";
import { describeState } from "../parts/states";
import "../styles/cards.css";
import { headHeight, nameLines, shortened } from "./geometry";
import type { Card } from "./model";
import { collapse, DIRECTIONS, type Direction, expand, selectNode, toggleColumns, toggleTrace, ungroup } from "./view";

type Trouble = Schema["TroubledAsset"];
/** Only the `active` card is in the Tab order. Arrow keys lead to the others. */
export type CardNode = Node<{ card: Card; active?: boolean; troubles?: Trouble[] }, "asset">;

export const AssetCard = memo(({ data: { card, active, troubles } }: NodeProps<CardNode>) => {
  const [hidden, tabIndex] = [isHidden(card.id), active ? 0 : -1];
  const group = card.kind === "group";
  return (
    <div className={`asset-card ${hidden ? "restricted" : ""} ${group ? "group" : ""}`}>
      <Handle type="target" position={Position.Left} isConnectable={false} />
      <div className="head" style={{ height: headHeight(card) }}>
        <button
          type="button"
          className="title"
          title={hidden ? HIDDEN_NOTE : group ? card.name : card.id}
          tabIndex={tabIndex}
          onClick={() => selectNode(card.id)}
        >
          <strong style={{ WebkitLineClamp: nameLines(card) }}>{shortened(card.name)}</strong>
          <span>
            {card.kind === "group" ? <Boxes aria-hidden /> : <KindIcon kind={hidden ? "hidden" : card.kind} />}
            <small>{card.place}</small>
          </span>
        </button>
        {!hidden && (
          <button
            type="button"
            className="icon-button"
            title={`${group ? "Ungroup" : "Columns of"} ${card.name}`}
            aria-expanded={card.open}
            tabIndex={tabIndex}
            onClick={() => (group ? ungroup(card.id) : toggleColumns(card.id))}
          >
            {group ? <Ungroup aria-hidden /> : card.open ? <ChevronUp aria-hidden /> : <ChevronDown aria-hidden />}
          </button>
        )}
      </div>
      {(card.rows.length > 0 || card.note) && (
        <div className="rows">
          {card.rows.map((column) =>
            hidden ? (
              <p key={column}>hidden column</p>
            ) : (
              <button
                type="button"
                key={column}
                title={column}
                className={card.lit?.includes(column) ? "lit" : undefined}
                tabIndex={tabIndex}
                onClick={() => toggleTrace(card.id, column)}
              >
                {column}
              </button>
            ),
          )}
          {card.note && <p>{card.note}</p>}
        </div>
      )}
      {troubles && <TroubleMark troubles={troubles} group={group} />}
      {hidden && (card.upstream.more || card.downstream.more) && (
        // Nothing can be asked about a hidden asset, so only a greater depth shows more of what lies beyond it.
        <span className="beyond" title="Raise the depth to see more beyond it">
          …
        </span>
      )}
      {!hidden && DIRECTIONS.map((each) => <SideButtons key={each} card={card} direction={each} tabIndex={tabIndex} />)}
      <Handle type="source" position={Position.Right} isConnectable={false} />
    </div>
  );
});

export const troubleLabel = ([first, ...others]: Trouble[], group: boolean) =>
  group ? `${others.length + 1} in trouble` : describeState(first?.state ?? "")[1];

function TroubleMark({ troubles, group }: { troubles: Trouble[]; group: boolean }) {
  return (
    <span className="trouble" title={group ? undefined : troubles[0]?.reason}>
      <Badge tone={troubles.some(({ state }) => describeState(state)[0] === "bad") ? "bad" : "warn"}>
        {troubleLabel(troubles, group)}
      </Badge>
    </span>
  );
}

/** The first button turns from one that expands into one that collapses, so it keeps the keyboard's focus. */
function SideButtons({ card, direction, tabIndex }: { card: Card; direction: Direction; tabIndex: number }) {
  const { more, cutAt, collapsible, expanded } = card[direction];
  // Each drawing has new cards, so a press is pending for as long as this one is shown.
  const [pressedOn, setPressedOn] = useState<Card>();
  const pending = pressedOn === card;
  const actions = [more && expand, collapsible && collapse].filter((action) => action !== false);
  if (!actions.length) return null;
  function press(event: MouseEvent, action: typeof expand) {
    if (pending || event.detail > 1) return;
    setPressedOn(card);
    action(card.id, direction);
  }
  return (
    <div className={`sides ${direction}`} style={{ top: headHeight(card) / 2 - 12 }}>
      {actions.map((action, index) => {
        const [expands, busy] = [action === expand, pending && index === 0];
        const cut = expands && cutAt ? `: only ${cutAt} of its edges are drawn` : "";
        return (
          <button
            type="button"
            key={index}
            className={`expand ${cut ? "cut" : ""} ${expands || expanded ? "" : "quiet"}`}
            title={`${expands ? "Show more" : "Collapse"} ${direction} of ${card.name}${cut}`}
            aria-busy={busy}
            tabIndex={tabIndex}
            onClick={(event) => press(event, action)}
          >
            {busy ? <span className="spinner" /> : expands ? <Plus aria-hidden /> : <Minus aria-hidden />}
          </button>
        );
      })}
    </div>
  );
}
