import { useMutation } from "@tanstack/react-query";
import { cache, client, get, type Schema, useRead } from "../api/client";
import { Badge, Failure, Loaded, Table } from "../parts/basics";
import { AccessPage } from "./AccessPage";

type Change = { assets: string; groups: string[] | null };

/** This sets one restriction, or removes it if `groups` is null. Reading first keeps what other admins have just set. */
async function change({ assets, groups }: Change) {
  const others = (await get("/restrictions")).restrictions.filter((each) => each.assets !== assets);
  const restrictions: Schema["Restriction"][] = groups ? [...others, { assets, groups }] : others;
  await client.PUT("/api/v1/restrictions", { body: { restrictions } });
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
  const remove = (assets: string) =>
    confirm(`Remove the restriction on ${assets}? Every reader may then see those assets.`) &&
    changing.mutate({ assets, groups: null });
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
          <Table heads={["Pattern", "Groups", "Assets", ""]} rows={restrictions} empty="Nothing is restricted.">
            {({ assets, groups, matched }) => (
              <>
                <td>
                  <code>{assets}</code>
                </td>
                <td>{groups.join(", ") || <span className="muted">admins only</span>}</td>
                <td>{matched ? matched.toLocaleString() : <Badge tone="warn">none yet</Badge>}</td>
                <td>
                  <button type="button" className="button" disabled={changing.isPending} onClick={() => remove(assets)}>
                    Remove
                  </button>
                </td>
              </>
            )}
          </Table>
        )}
      </Loaded>
    </>
  );
}
