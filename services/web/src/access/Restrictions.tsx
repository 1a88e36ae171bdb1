import { useMutation } from "@tanstack/react-query";
import { cache, client, get, type Schema, useRead } from "../api/client";
import { Badge, counted, Failure, Loaded } from "../parts/basics";
import { Change, type Plan } from "../parts/Change";
import { Table } from "../parts/Table";
import { AccessPage } from "./AccessPage";

type Edit = { assets: string; groups: string[] | null };

/** This sets one restriction, or removes it if `groups` is null. Reading first keeps what other admins have just set. */
async function change({ assets, groups }: Edit) {
  const others = (await get("/restrictions")).restrictions.filter((each) => each.assets !== assets);
  const restrictions: Schema["Restriction"][] = groups ? [...others, { assets, groups }] : others;
  await client.PUT("/api/v1/restrictions", { body: { restrictions } });
}

async function planRemoval(assets: string): Promise<Plan> {
  const found = (await get("/restrictions")).restrictions.find((each) => each.assets === assets);
  if (!found) return { effect: <p>Another admin has already removed it.</p> };
  return {
    effect: (
      <p>
        <code>{assets}</code> matches {counted(found.matched, "asset")}. Every reader will see those that no other
        restriction hides.
      </p>
    ),
    async apply() {
      await change({ assets, groups: null });
      return { said: `Removed the restriction on ${assets}.`, undo: () => change({ assets, groups: found.groups }) };
    },
  };
}

export function Restrictions() {
  return (
    <AccessPage>
      <Editor />
    </AccessPage>
  );
}

function Editor() {
  const changing = useMutation({ mutationFn: change, onSuccess: () => cache.invalidateQueries() });
  const restrict = (form: FormData) => {
    const groups = String(form.get("groups")).split(",");
    changing.mutate({
      assets: String(form.get("assets")).trim(),
      groups: groups.map((group) => group.trim()).filter(Boolean),
    });
  };
  return (
    <>
      <p className="muted">
        Only the named groups and admins see the assets whose full names match a pattern. Everyone else sees unnamed
        nodes in their place. Give a pattern again to change its groups.
      </p>
      <form className="form-row" action={restrict}>
        <input name="assets" aria-label="Pattern" placeholder="warehouse.dw.hr.*" maxLength={500} required />
        <input name="groups" aria-label="Groups" placeholder="Groups, with commas between" />
        <button type="submit" className="button primary" disabled={changing.isPending}>
          Restrict
        </button>
      </form>
      <Failure error={changing.error} />
      <Loaded query={useRead("/restrictions")}>
        {({ restrictions }) => (
          <Table
            rows={restrictions}
            rowKey={(row) => row.assets}
            empty="Nothing is restricted."
            columns={[
              { head: "Pattern", look: "long", cell: (row) => <code>{row.assets}</code>, sortBy: (row) => row.assets },
              {
                head: "Groups",
                look: "long",
                cell: (row) => row.groups.join(", ") || <span className="muted">admins only</span>,
              },
              {
                head: "Assets",
                look: "number",
                cell: ({ matched }) => (matched ? matched.toLocaleString() : <Badge tone="warn">none yet</Badge>),
                sortBy: (row) => row.matched,
              },
              {
                head: "Change",
                hideHead: true,
                look: "tight",
                cell: (row) => (
                  <Change
                    title="Remove restriction"
                    verb="Remove"
                    needs="admin"
                    preview={() => planRemoval(row.assets)}
                  />
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}
