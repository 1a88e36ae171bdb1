import { Link } from "wouter";
import { useRead } from "../api/client";
import { Remedies } from "../mending/Remedies";
import { Loaded, Notice, Section } from "../parts/basics";
import { Table } from "../parts/Table";
import { href } from "../shell/address";

export function Unresolved() {
  return (
    <Loaded query={useRead("/unresolved", undefined, { refetchInterval: 15_000 })}>
      {({ datasets, namespaces, truncated }) => (
        <>
          <Section title="Unresolved datasets">
            <Table
              rows={datasets}
              rowKey={({ fqn, namespace, name }) => JSON.stringify([fqn, namespace, name])}
              empty="Every dataset has a name."
              columns={[
                {
                  head: "Dataset",
                  cell: ({ namespace, name }) => (
                    <Link className="name" href={href("/explain", { namespace, name })}>
                      <strong>{name}</strong>
                      <small>{namespace}</small>
                    </Link>
                  ),
                  sortBy: (row) => row.name,
                },
                { head: "Why", look: "long", cell: (row) => row.reason },
                {
                  head: "Edges",
                  look: "number",
                  cell: (row) => row.edges.toLocaleString(),
                  sortBy: (row) => row.edges,
                },
                { head: "Fix", cell: (row) => <Remedies of={row.remedies} command={row.fix} /> },
              ]}
            />
          </Section>
          {namespaces.length > 0 && (
            <Section title="Namespaces without a service" aside={<Link href="/settings">All mappings</Link>}>
              <p className="muted">
                Each is its own service. A mapping gives it a shorter name, or joins it to another address of the same
                system, in past lineage too.
              </p>
              <Table
                rows={namespaces}
                rowKey={(row) => row.namespace}
                columns={[
                  {
                    head: "Namespace",
                    look: "long",
                    cell: ({ namespace, sameTablesAs }) => (
                      <div>
                        <code>{namespace}</code>
                        {sameTablesAs.length > 0 && <p className="muted">Same tables as {sameTablesAs.join(", ")}</p>}
                      </div>
                    ),
                    sortBy: (row) => row.namespace,
                  },
                  {
                    head: "Assets",
                    look: "number",
                    cell: (row) => row.assets.toLocaleString(),
                    sortBy: (row) => row.assets,
                  },
                  {
                    head: "Edges",
                    look: "number",
                    cell: (row) => row.edges.toLocaleString(),
                    sortBy: (row) => row.edges,
                  },
                  { head: "Fix", hideHead: true, look: "tight", cell: (row) => <Remedies of={row.remedies} /> },
                ]}
              />
            </Section>
          )}
          {truncated && <Notice>These are the 100 with the most edges. Others follow as they are fixed.</Notice>}
        </>
      )}
    </Loaded>
  );
}
