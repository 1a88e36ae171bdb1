// Makes a file of the view as it is drawn, with the cards that are out of sight too.
import { flushSync } from "react-dom";
import { createRoot } from "react-dom/client";
import { client } from "../api/client";
import { exactTime } from "../parts/time";
import { lineLabel } from "./elements";
import type { Drawing } from "./geometry";
import { isCurrent, type Model } from "./model";
import { Picture } from "./Picture";
import type { Troubles } from "./useModel";

type Context = { origin?: string; troubles?: Troubles; at: string | null; truncated?: boolean };

// Every browser can make a canvas within these bounds.
const [LONGEST_SIDE, MOST_PIXELS] = [16_384, 64_000_000];
const [BEST_SCALE, LEAST_SCALE] = [2, 0.5];

export function exportGraph(format: "png" | "svg" | "mermaid", drawing: Drawing, context: Context) {
  if (format === "mermaid") return asMermaid(drawing.model, captionOf(drawing.model, context));
  const svg = asSvg(drawing, context);
  return format === "svg" ? Promise.resolve(svg) : asPng(svg);
}

/** A file is passed on without the page's notices, so it says itself what it leaves out. */
function captionOf({ cards }: Model, { at, truncated }: Context) {
  const cut = truncated || cards.some((card) => card.upstream.cutAt || card.downstream.cutAt);
  return [at && `As it stood on ${exactTime(at)}.`, cut && "Only the nearest edges are drawn."]
    .filter(Boolean)
    .join(" ");
}

function asSvg(drawing: Drawing, context: Context) {
  const holder = document.createElement("div");
  const root = createRoot(holder);
  flushSync(() => root.render(<Picture drawing={drawing} caption={captionOf(drawing.model, context)} {...context} />));
  const text = new XMLSerializer().serializeToString(holder.firstChild as Node);
  root.unmount();
  return new Blob([text], { type: "image/svg+xml" });
}

async function asPng(svg: Blob) {
  const image = Object.assign(new Image(), { src: URL.createObjectURL(svg) });
  await image.decode().finally(() => URL.revokeObjectURL(image.src));
  const { width, height } = image;
  const scale = Math.min(BEST_SCALE, LONGEST_SIDE / Math.max(width, height), Math.sqrt(MOST_PIXELS / (width * height)));
  if (scale < LEAST_SCALE) throw new Error("This view is too large for a readable PNG. Take the SVG, or group it.");
  const canvas = new OffscreenCanvas(width * scale, height * scale);
  canvas.getContext("2d")?.drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

async function asMermaid({ cards, lines, threads }: Model, caption: string) {
  const names = new Map(cards.map(({ id, kind, name, place }) => [id, kind === "group" ? `${name} (${place})` : id]));
  const threadsOf = Map.groupBy(threads, ({ line }) => line.id);
  const arrows = lines.map((line) => {
    const columns = threadsOf
      .get(line.id)
      ?.map(({ column }) => `${column.source} → ${column.target ?? "*"}${column.masking ? " (masked)" : ""}`);
    const [source, target] = [names.get(line.source) ?? "", names.get(line.target) ?? ""];
    return { source, target, label: columns?.join(", ") ?? lineLabel(line), dashed: !isCurrent(line) };
  });
  const body = { names: [...names.values(), ...(caption ? [caption] : [])], arrows };
  return (await client.POST("/api/v1/mermaid", { body, parseAs: "blob" })).data as Blob;
}
