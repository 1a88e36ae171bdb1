import { useInfiniteQuery } from "@tanstack/react-query";
import { get } from "../api/client";
import { Code, Fold, Loaded } from "../parts/basics";
import { Table } from "../parts/Table";
import { exactTime } from "../parts/time";
import { update, useParams } from "../shell/address";
import { AccessPage } from "./AccessPage";

const PAGE_SIZE = 100;
const SHORT_DETAIL = 160;

export const Audit = () => (
  <AccessPage>
    <Entries />
  </AccessPage>
);

function Entries() {
  const params = useParams();
  const [actor, action] = [params.get("actor") ?? undefined, params.get("action") ?? undefined];
  const entries = useInfiniteQuery({
    queryKey: ["/audit", actor, action],
    queryFn: ({ pageParam, signal }) => get("/audit", { actor, action, before: pageParam, limit: PAGE_SIZE }, signal),
    initialPageParam: undefined as number | undefined,
    getNextPageParam: (page) => page[PAGE_SIZE - 1]?.id,
    select: (data) => data.pages.flat(),
    staleTime: 0,
  });
  const text = (form: FormData, name: string) => String(form.get(name)).trim() || null;
  return (
    <>
      <form
        key={String(params)}
        className="form-row"
        action={(form) => update({ actor: text(form, "actor"), action: text(form, "kind") })}
      >
        <input name="actor" aria-label="Who" placeholder="A person's or token's name" defaultValue={actor} />
        <input name="kind" aria-label="Action" placeholder="An action, such as token" defaultValue={action} />
        <button type="submit" className="button">
          Filter
        </button>
      </form>
      <Loaded query={entries}>
        {(rows) => (
          <Table
            rows={rows}
            rowKey={(entry) => entry.id}
            empty="Nothing matches."
            columns={[
              { head: "When", look: "tight", cell: (entry) => exactTime(entry.at) },
              { head: "Who", cell: (entry) => entry.actor },
              { head: "Action", look: "tight", cell: (entry) => entry.action },
              { head: "Detail", look: "long", cell: (entry) => <Detail of={entry.detail} /> },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}

function Detail({ of }: { of: Record<string, unknown> }) {
  const summary = Object.entries(of)
    .filter(([, value]) => value !== null)
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(" · ");
  if (summary.length <= SHORT_DETAIL) return summary;
  return (
    <Fold summary={`${summary.slice(0, SHORT_DETAIL)}…`}>
      <Code text={JSON.stringify(of, null, 2)} />
    </Fold>
  );
}
