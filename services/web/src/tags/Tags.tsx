import { useRead } from "../api/client";
import { AssetSearch } from "../parts/AssetSearch";
import { Empty, Loaded } from "../parts/basics";
import { TextFilter, useFilterText } from "../parts/TextFilter";
import { useParams, useTitle } from "../shell/address";
import { AssetTags } from "./AssetTags";
import { TagLink } from "./TagLink";
import { TagReach } from "./TagReach";

export function Tags() {
  const params = useParams();
  const [asset, tag] = [params.get("asset"), params.get("tag")];
  useTitle(tag ?? "Tags");
  return (
    <main className="page">
      {asset ? <AssetTags asset={asset} column={params.get("column")} /> : tag ? <TagReach tag={tag} /> : <AllTags />}
    </main>
  );
}

function AllTags() {
  const text = useFilterText().toLowerCase();
  return (
    <>
      <header>
        <h1>Tags</h1>
        <p className="muted">A tag follows its column's values downstream. Choose one to see where it has got to.</p>
      </header>
      <div className="spread">
        <TextFilter label="Filter tags" />
        <AssetSearch label="See or change an asset's tags" />
      </div>
      <Loaded query={useRead("/tags")}>
        {({ tags }) => {
          const shown = tags.filter((tag) => tag.includes(text));
          if (!shown.length) return <Empty>{tags.length ? "No tag matches." : "Nothing has a tag yet."}</Empty>;
          return (
            <div className="card inline tag-list">
              {shown.map((tag) => (
                <TagLink key={tag} tag={tag} />
              ))}
            </div>
          );
        }}
      </Loaded>
    </>
  );
}
