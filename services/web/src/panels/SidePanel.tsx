import { X } from "lucide-react";
import type { Schema } from "../api/client";
import { lineId, type Model } from "../graph/model";
import type { Troubles } from "../graph/useModel";
import { selectNode, type View } from "../graph/view";
import { Empty } from "../parts/basics";
import { HIDDEN_NOTE, isHidden } from "../parts/names";
import { AssetPanel } from "./AssetPanel";
import { EdgePanel } from "./EdgePanel";
import { GroupEdges, GroupPanel } from "./GroupPanel";

type Props = { view: View; model?: Model; path?: Schema["Graph"]; troubles?: Troubles };

/** Describes the selected card or line. */
export function SidePanel(props: Props) {
  if (!props.view.selectedEdge && !props.view.selectedNode) return null;
  return (
    <aside className="panel" aria-label="Details">
      <button type="button" className="icon-button close" title="Close the panel (Esc)" onClick={() => selectNode("")}>
        <X aria-hidden />
      </button>
      <Selection {...props} />
    </aside>
  );
}

function Selection({ view, model, path, troubles }: Props) {
  const { selectedEdge: edge, selectedNode: node } = view;
  const ids = edge ? [edge.source, edge.target] : [node ?? ""];
  if (view.group && !model) return null; // Only the model knows which ids are those of groups.
  const group = model?.cards.find((card) => card.kind === "group" && ids.includes(card.id));
  if (group && !edge) return <GroupPanel group={group} troubles={troubles} />;
  if (group && edge) return <GroupEdges edges={model?.lines.find(({ id }) => id === lineId(edge))?.edges ?? []} />;
  if (ids.some(isHidden)) return <Empty>{HIDDEN_NOTE}</Empty>;
  return edge ? <EdgePanel {...edge} at={view.at} /> : <AssetPanel fqn={node ?? ""} view={view} path={path} />;
}
