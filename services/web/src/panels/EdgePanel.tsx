import { ArrowDown } from "lucide-react";
import { type Schema, usePages } from "../api/client";
import { listEdges, selectNode } from "../graph/view";
import { HideEdge } from "../mending/buttons";
import { Badge, Code, Empty, Facts, Loaded, Section } from "../parts/basics";
import { Name, PipelineLink, splitName } from "../parts/names";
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

const namespaceOf = ({ run, pipeline }: Edge) => (run?.pipeline === pipeline ? run.pipelineNamespace : null);

export function EdgeFacts({ edge }: { edge: Edge }) {
  return (
    <Facts
      of={{
        Pipeline: <PipelineLink fqn={edge.pipeline} namespace={namespaceOf(edge)} />,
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

export function EdgePanel({ source, target, at }: { source: string; target: string; at: string | null }) {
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
      <Loaded query={usePages("/edge", { source, target, at })}>
        {(pages) => {
          const edges = pages.flatMap((page) => page.edges);
          if (edges.length) return edges.map((edge) => <Evidence key={`${edge.pipeline} ${edge.job}`} edge={edge} />);
          return (
            <Empty>
              {at ? "There was no such edge at that time." : "There is no such edge."}{" "}
              <button type="button" className="link" onClick={() => listEdges(target)}>
                See the target's edges, and those that are hidden
              </button>
            </Empty>
          );
        }}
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
      <div>
        <HideEdge source={edge.source} target={edge.target} pipeline={edge.pipeline} namespace={namespaceOf(edge)} />
      </div>
    </article>
  );
}
