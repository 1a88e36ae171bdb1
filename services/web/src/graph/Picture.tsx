// The whole drawing as plain SVG. The page itself holds only the cards in view, as HTML that few other programs show.
import { troubleLabel } from "./AssetCard";
import { LOOKS, type Look, strokesOf, usedLooks } from "./elements";
import {
  boundsOf,
  type Drawing,
  headHeight,
  NAME_LINE_HEIGHT,
  NAME_LINE_LENGTH,
  nameLines,
  type Placed,
  ROW_HEIGHT,
  rowTop,
  shortened,
} from "./geometry";
import { assetsOf } from "./model";
import type { Troubles } from "./useModel";
import { DIRECTIONS } from "./view";

// A picture is for documents and slides, so it always has the colours of the light theme.
const [TEXT, MUTED, LINE, ACCENT, WASH, RED] = ["#17202a", "#5b6773", "#9aa5b0", "#09736e", "#e1eeee", "#b92a26"];
const PENS: Record<Look, object> = {
  thread: { stroke: ACCENT, strokeWidth: 2 },
  masked: { stroke: "#c77700", strokeWidth: 2, strokeDasharray: "9 3" },
  indirect: { strokeDasharray: "1 5", strokeLinecap: "round" },
  parsed: { stroke: "#215fc4" },
  assumed: { strokeDasharray: "10 3 2 3" },
  manual: { stroke: "#7140c8" },
  past: { stroke: LINE, strokeDasharray: "4 4" },
};
const [MARGIN, FOOT, LEAST_WIDTH, LEGEND_STEP] = [48, 56, 720, 150];

const pen = (looks: Look[]) => Object.assign({ fill: "none", stroke: LINE }, ...looks.map((look) => PENS[look]));
// XML cannot hold control characters, even as entities.
const printable = (text: string) => text.replaceAll(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, "\ufffd");

type Props = { drawing: Drawing; caption: string; origin?: string; troubles?: Troubles };

export function Picture({ drawing, caption, origin, troubles }: Props) {
  const [places, strokes] = [[...drawing.places.values()], strokesOf(drawing)];
  const box = boundsOf(places.length ? places : [{ x: 0, y: 0, width: 0, height: 0 }]);
  const [width, height] = [Math.max(box.width + 2 * MARGIN, LEAST_WIDTH), box.height + 2 * MARGIN + FOOT];
  return (
    <svg
      width={width}
      height={height}
      viewBox={`0 0 ${width} ${height}`}
      fontFamily="Inter, Arial, sans-serif"
      fontSize={12}
      fill={TEXT}
    >
      <title>Lineage</title>
      <marker
        id="tip"
        viewBox="0 0 8 8"
        refX="8"
        refY="4"
        markerWidth="8"
        markerHeight="8"
        markerUnits="userSpaceOnUse"
        orient="auto"
      >
        <path d="M0,0.5L8,4L0,7.5z" fill={MUTED} />
      </marker>
      <rect width={width} height={height} fill="#fff" />
      <g transform={`translate(${MARGIN - box.x} ${MARGIN - box.y})`}>
        {strokes.map(({ id, path, looks, faded }) => (
          <path key={id} d={path} {...pen(looks)} opacity={faded ? 0.45 : 1} markerEnd="url(#tip)" />
        ))}
        {places.map((place) => (
          <CardShape key={place.card.id} place={place} isOrigin={place.card.id === origin} troubles={troubles} />
        ))}
      </g>
      <g transform={`translate(${MARGIN} ${height - FOOT})`} fill={MUTED}>
        {usedLooks(strokes).map((look, index) => (
          <g key={look} transform={`translate(${index * LEGEND_STEP})`}>
            <path d="M0,-4H24" {...pen(look === "indirect" ? ["thread", look] : [look])} />
            <text x={30}>{LOOKS[look]}</text>
          </g>
        ))}
        <text y={24}>{printable(caption)}</text>
      </g>
    </svg>
  );
}

function CardShape({ place, isOrigin, troubles }: { place: Placed; isOrigin: boolean; troubles?: Troubles }) {
  const { card, x, y, width, height } = place;
  const name = [...printable(shortened(card.name))];
  const found = assetsOf(card).flatMap((fqn) => troubles?.get(fqn) ?? []);
  const rows = [...card.rows, ...(card.note ? [card.note] : [])];
  return (
    <g transform={`translate(${x} ${y})`}>
      <title>{printable(card.id)}</title>
      <rect
        {...{ width, height }}
        rx={8}
        fill="#fff"
        stroke={card.lit || isOrigin ? ACCENT : LINE}
        strokeWidth={isOrigin ? 2 : 1}
      />
      {Array.from({ length: nameLines(card) }, (_, line) => (
        <text key={line} x={10} y={21 + line * NAME_LINE_HEIGHT} fontSize={14} fontWeight={600}>
          {name.slice(line * NAME_LINE_LENGTH, (line + 1) * NAME_LINE_LENGTH).join("")}
        </text>
      ))}
      <text x={10} y={headHeight(card) - 11} fill={MUTED}>
        {printable(shortened(card.place, 25))}
      </text>
      {rows.map((row, index) => {
        const lit = card.lit?.includes(row);
        return (
          <g key={row} transform={`translate(0 ${rowTop(card, index)})`}>
            {lit && <rect x={4} y={1} rx={4} width={width - 8} height={ROW_HEIGHT - 2} fill={WASH} />}
            <text x={10} y={16} fontSize={13} fill={lit ? ACCENT : row === card.note ? MUTED : TEXT}>
              {printable(shortened(row, 23))}
            </text>
          </g>
        );
      })}
      {DIRECTIONS.filter((side) => card[side].more || card[side].expanded).map((side) => (
        <g key={side} transform={`translate(${side === "upstream" ? -6 : width + 6} ${headHeight(card) / 2})`}>
          <circle r={9} fill="#fff" stroke={LINE} />
          <path d={card[side].more || card[side].cutAt ? "M-4,0H4M0,-4V4" : "M-4,0H4"} stroke={MUTED} />
        </g>
      ))}
      {found.length > 0 && (
        <text x={width} y={-4} textAnchor="end" fill={RED}>
          {troubleLabel(found, card.kind === "group")}
        </text>
      )}
    </g>
  );
}
