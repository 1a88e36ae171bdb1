import { ArrowRight } from "lucide-react";
import { useRead } from "../api/client";
import { Remedies } from "../mending/Remedies";
import { Loaded, Notice, Section } from "../parts/basics";
import { AssetLink } from "../parts/names";
import { Search } from "../parts/Search";
import { update, useParams, useTitle } from "../shell/address";
import { Between } from "./Between";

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

function Naming({ namespace, name }: { namespace: string; name: string }) {
  return (
    <Loaded query={useRead("/explain", { namespace, name })}>
      {({ steps, asset, seen, problem, fix, remedies }) => (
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
          <Remedies of={remedies} command={fix} />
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
