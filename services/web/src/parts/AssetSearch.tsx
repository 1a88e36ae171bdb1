import { update } from "../shell/address";
import { Search } from "./Search";

/** Chooses the asset that the current page is about. */
export function AssetSearch({ label }: { label: string }) {
  const choose = (asset: string) => asset && update({ asset, column: null });
  return (
    <div className="asset-search">
      <Search label={label} only="asset" onPick={(hit) => choose(hit.fqn)} onSubmit={choose} />
    </div>
  );
}
