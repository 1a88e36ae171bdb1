import { ArrowDown } from "lucide-react";
import { type Schema, usePages } from "../api/client";
import { selectNode } from "../graph/view";
import { Badge, Code, Empty, Facts, Loaded, Section } from "../parts/basics";
import { HIDDEN_NOTE, isHidden, Name, PipelineLink, splitName } from "../parts/names";
import { RunLink, RunState } from "../parts/runs";
import { Ago } from "../parts/time";

type Edge = Schema["EdgeDetail"];

const BASES: Record<Edge["basis"], string> = {
  manual: "Added by a person",
  declared: "Declared by the producer",
  reported: "Reported by the producer",
  parsed: "Parsed from SQL",
  assumed: "Assumed: the run read the one and wrote the other",
};

export function How({ link }: { link: Schema["ColumnLineage"] }) {
  const how = (link.subtypes.join(", ") || link.type).toLowerCase().replaceAll("_", " ");
  if (!link.current) return <Badge>superseded</Badge>;
  if (link.broken) return <Badge tone="bad">broken: source column is gone</Badge>;
  return link.masking ? <Badge tone="warn">masked</Badge> : <span className="muted end">{how}</span>;
}

export function EdgeFacts({ edge }: { edge: Edge }) {
  const namespace = edge.run?.pipeline === edge.pipeline ? edge.run.pipelineNamespace : null;
  return (
    <Facts
      of={{
        Pipeline: <PipelineLink fqn={edge.pipeline} namespace={namespace} />,
        Basis: BASES[edge.basis],
        Job: !edge.run && edge.job,
        "Last run": edge.run && (
          <span className="inline">
            <RunLink run={edge.run} /> <RunState run={edge.run} />
          </span>
        ),
        "First seen": <Ago time={edge.firstSeen} />,
        "Last seen": <Ago time={edge.lastSeen} />,
        Superseded: !edge.current && edge.supersededAt && <Ago time={edge.supersededAt} />,
      }}
    />
  );
}

export function EdgePanel({ source, target }: { source: string; target: string }) {
  return isHidden(source) || isHidden(target) ? <Empty>{HIDDEN_NOTE}</Empty> : <OpenEdge {...{ source, target }} />;
}

function OpenEdge({ source, target }: { source: string; target: string }) {
  const end = (fqn: string) => (
    <button type="button" className="named" onClick={() => selectNode(fqn)}>
      <Name fqn={fqn} />
    </button>
  );
  return (
    <>
      <h1 className="edge-ends" aria-label={`Edge from ${splitName(source).name} to ${splitName(target).name}`}>
        {end(source)}
        <ArrowDown aria-hidden />
        {end(target)}
      </h1>
      <Loaded query={usePages("/edge", { source, target })}>
        {(pages) =>
          pages
            .flatMap((page) => page.edges)
            .map((edge) => <Evidence key={`${edge.pipeline} ${edge.job}`} edge={edge} />)
        }
      </Loaded>
    </>
  );
}

function Evidence({ edge }: { edge: Edge }) {
  return (
    <article>
      <EdgeFacts edge={edge} />
      {edge.sql && (
        <Section title="SQL">
          <Code text={edge.sql} />
        </Section>
      )}
      <Section title="Column lineage">
        <ul className="column-links">
          {edge.columns?.map((link) => (
            <li key={JSON.stringify(link)}>
              <span>
                <code>{link.source}</code> → {link.target === null ? "every row" : <code>{link.target}</code>}
              </span>
              <How link={link} />
              {link.expression && <code className="expression muted">{link.expression}</code>}
            </li>
          ))}
        </ul>
        {edge.coverage === "none" && <Empty>This job does not report which columns it uses.</Empty>}
        {edge.coverage === "values" && <p className="muted">Joins, filters or some values may be missing.</p>}
        {edge.coverage === "full" && edge.untracedColumns === null && (
          <p className="muted">The target may have further columns that are not traced.</p>
        )}
        {Boolean(edge.untracedColumns?.length) && (
          <p className="muted">Not traced: {edge.untracedColumns?.join(", ")}</p>
        )}
      </Section>
    </article>
  );
}
