import { Link } from "wouter";
import { type Schema, usePages } from "../api/client";
import { Badge, counted, Empty, Loaded } from "../parts/basics";
import { Crumbs } from "../parts/Crumbs";
import { groupsAbove, KindIcon } from "../parts/names";
import { AssetState } from "../parts/states";
import { type Column, Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { browseHref, lineageHref, useParams, useTitle } from "../shell/address";
import { TagLink } from "../tags/TagLink";

type Child = Schema["Child"];

export function Browse() {
  const under = useParams().get("under") ?? "";
  const kind = under.endsWith("/") ? "folder" : "schema";
  const name = groupsAbove(kind === "folder" ? `${under}*` : `${under}.*`, kind).at(-1)?.name || under;
  const listing = usePages("/browse", { under });
  useTitle(name || "Browse");
  return (
    <main className="page">
      <header>
        {under && <Crumbs fqn={under} kind={kind} fromTop />}
        <h1>{name || "Browse"}</h1>
      </header>
      <Loaded query={listing}>
        {(pages) => {
          const children = pages.flatMap((page) => page.children);
          if (children.length) return <ChildTable key={under} rows={children} partial={listing.hasNextPage} />;
          return under ? (
            <Empty>
              This is an asset. <Link href={lineageHref(under)}>Show its lineage</Link>.
            </Empty>
          ) : (
            <Empty>
              There are no assets yet. <Link href="/connect">Connect a job</Link>.
            </Empty>
          );
        }}
      </Loaded>
    </main>
  );
}

export const childHref = ({ fqn, assets }: Child) => (assets === null ? lineageHref(fqn) : browseHref(fqn));

export const assetCount = ({ assets, moreAssets }: Child) =>
  assets !== null && `${moreAssets ? "over " : ""}${counted(assets, "asset")}`;

export function Troubled({ group }: { group: Child }) {
  if (!group.troubled) return null;
  return (
    <Badge tone="warn">
      {group.troubled.toLocaleString()}
      {group.moreAssets && " or more"} with trouble
    </Badge>
  );
}

function ChildTable({ rows, partial }: { rows: Child[]; partial: boolean }) {
  const any = (has: (child: Child) => unknown) => rows.some(has);
  const columns: (Column<Child> | false)[] = [
    {
      head: "Name",
      sortBy: (child) => child.name,
      cell: (child) => (
        <Link className="named" title={child.fqn} href={childHref(child)}>
          <KindIcon kind={child.kind} />
          <span className="name">
            <strong>{child.name}</strong>
          </span>
        </Link>
      ),
    },
    any((child) => child.assets) && {
      head: "Holds",
      look: "number",
      sortBy: (child) => child.assets,
      cell: assetCount,
    },
    any((child) => child.state || child.troubled) && {
      head: "State",
      sortBy: (child) => (child.state && child.state !== "ok" ? 1 : (child.troubled ?? 0)),
      cell: (child) => (child.state ? <AssetState state={child.state} of={child.fqn} /> : <Troubled group={child} />),
    },
    any((child) => child.lastWrite) && {
      head: "Last written",
      look: "tight",
      sortBy: ({ lastWrite }) => lastWrite && Date.parse(lastWrite),
      cell: ({ lastWrite }) => lastWrite && <Ago time={lastWrite} />,
    },
    any((child) => child.owners.length) && {
      head: "Owners",
      look: "long",
      sortBy: (child) => child.owners[0],
      cell: (child) => child.owners.join(", "),
    },
    any((child) => child.tags.length) && {
      head: "Tags",
      cell: ({ tags }) =>
        tags.length > 0 && (
          <span className="inline">
            {tags.map((tag) => (
              <TagLink key={tag} tag={tag} />
            ))}
          </span>
        ),
    },
  ];
  return <Table columns={columns} rows={rows} rowKey={(child) => `${child.kind} ${child.fqn}`} partial={partial} />;
}
