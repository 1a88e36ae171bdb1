import { ArrowRight } from "lucide-react";
import { Link } from "wouter";
import { hasStatus, type Schema, useRead } from "../api/client";
import { EdgeFacts } from "../panels/EdgePanel";
import { counted, Failure, Loaded, Notice, Section, Table } from "../parts/basics";
import { AssetLink, EdgeCells, PipelineLink, splitName } from "../parts/names";
import { Search } from "../parts/Search";
import { edgeHref, href, update, useParams, useTitle } from "../shell/address";
import { Fix } from "./Unresolved";

type Ends = { source: string; target: string };

export function Explain() {
  useTitle("Explain");
  const params = useParams();
  const [source, target] = [params.get("source"), params.get("target")];
  const [namespace, name] = [params.get("namespace"), params.get("name")];
  const end = (parameter: string, label: string) => (
    <Search
      key={`${parameter} ${params.get(parameter)}`}
      label={label}
      only="asset"
      initial={params.get(parameter) ?? ""}
      onPick={(hit) => update({ [parameter]: hit.fqn })}
      onSubmit={(text) => update({ [parameter]: text || null })}
    />
  );
  return (
    <main className="page">
      <h1>Why is this edge missing?</h1>
      <Section title="Between two assets">
        <div className="form-row">
          {end("source", "From asset")}
          <ArrowRight aria-hidden />
          {end("target", "To asset")}
        </div>
        {source && target && <Between source={source} target={target} />}
      </Section>
      <Section title="How a dataset gets its name">
        <p className="muted">
          Most missing edges are one dataset under two names. Give the namespace and name as an event has them.
        </p>
        <form
          key={`${namespace} ${name}`}
          className="form-row"
          action={(form) => update({ namespace: String(form.get("namespace")), name: String(form.get("name")) })}
        >
          <input
            name="namespace"
            aria-label="Namespace"
            placeholder="postgres://db:5432"
            defaultValue={namespace ?? ""}
            required
          />
          <input name="name" aria-label="Name" placeholder="shop.public.orders" defaultValue={name ?? ""} required />
          <button type="submit" className="button primary">
            Explain
          </button>
        </form>
        {namespace !== null && name && <Naming namespace={namespace} name={name} />}
      </Section>
    </main>
  );
}

function Between({ source, target }: Ends) {
  const direct = useRead("/edge", { source, target });
  const route = useRead("/path", { source, target });
  const edges = direct.data?.edges ?? [];
  const current = edges.some((edge) => edge.current);
  const graph = <Link href={href("/lineage", { asset: target, source, target, past: 1 })}>Show it in the graph</Link>;
  if (!hasStatus(direct.error, 404) && direct.error) return <Failure error={direct.error} />;
  return (
    <Loaded query={direct.isPending ? { data: undefined, error: null } : route}>
      {({ edges: steps, truncated }) => (
        <>
          {current && <Notice tone="good">This edge exists. {graph}.</Notice>}
          {!current && edges.length > 0 && (
            <Notice tone="warn">
              This edge is in the past: its job has since replaced the target from other sources, or was retired.{" "}
              {graph}.
            </Notice>
          )}
          {edges.map((edge) => (
            <EdgeFacts key={edge.pipeline} edge={edge} />
          ))}
          {!current && steps.length > 0 && <Route steps={steps} />}
          {!edges.length && !steps.length && <Unconnected source={source} target={target} gaveUp={truncated} />}
        </>
      )}
    </Loaded>
  );
}

function Route({ steps }: { steps: Schema["GraphEdge"][] }) {
  return (
    <>
      <Notice>No job links them directly, but data gets there in {counted(steps.length, "step")}.</Notice>
      <Table heads={["From", "To", "Pipeline", ""]} rows={steps}>
        {({ source, target, pipeline }) => (
          <>
            <EdgeCells source={source} target={target} />
            <td>
              <PipelineLink fqn={pipeline} />
            </td>
            <td className="tight">
              <Link href={edgeHref(source, target)}>SQL and run</Link>
            </td>
          </>
        )}
      </Table>
    </>
  );
}

function Unconnected({ source, target, gaveUp }: Ends & { gaveUp: boolean }) {
  const backwards = useRead("/path", { source: target, target: source }).data?.edges.length;
  const feeding = useRead("/graph", { asset: target, upstream: 1, downstream: 0, limit: 50 }).data?.edges ?? [];
  const status = useRead("/status").data;
  const sources = [...new Set(feeding.map((edge) => edge.source))];
  const waiting = status ? status.pending + status.deadLetters + status.unresolved : 0;
  return (
    <>
      <Notice tone="warn">
        No event links them directly, and {gaveUp ? "the search for a longer path gave up" : "no path joins them"}.{" "}
        {Boolean(backwards) && (
          <Link href={href("/explain", { source: target, target: source })}>Data flows the other way.</Link>
        )}
      </Notice>
      {status && waiting > 0 && (
        <Notice>
          The edge may be held up: <Link href="/health">the health page</Link> has {status.pending} pending,{" "}
          {counted(status.deadLetters, "dead letter")} and {counted(status.unresolved, "unresolved dataset")}.
        </Notice>
      )}
      {sources.length > 0 && (
        <>
          <p>
            {splitName(target).name} is built from these. If one is the same dataset under another name, map both
            namespaces to one service.
          </p>
          <div className="card list">
            {sources.map((fqn) => (
              <AssetLink key={fqn} fqn={fqn} />
            ))}
          </div>
        </>
      )}
    </>
  );
}

function Naming({ namespace, name }: { namespace: string; name: string }) {
  return (
    <Loaded query={useRead("/explain", { namespace, name })}>
      {({ steps, asset, seen, problem, fix }) => (
        <>
          <ol className="card rules">
            {steps.map(({ rule, result }) => (
              <li key={rule}>
                <p className="muted">{rule}</p>
                <code>{result}</code>
              </li>
            ))}
          </ol>
          {!seen && <Notice tone="warn">No event has named this dataset.</Notice>}
          {problem && <Notice tone="warn">{problem}</Notice>}
          {fix && <Fix namespace={namespace} command={fix} />}
          {seen && asset && (
            <div className="card list">
              <AssetLink fqn={asset} />
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}
