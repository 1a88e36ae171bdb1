import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { AddEdge } from "../mending/buttons";
import { Remedies } from "../mending/Remedies";
import { EdgeFacts } from "../panels/EdgePanel";
import { Code, counted, Fold, Loaded, Notice, type Tone } from "../parts/basics";
import { AssetLink, PipelineLink } from "../parts/names";
import { RunError, RunLink } from "../parts/runs";
import { Table } from "../parts/Table";
import { edgeHref, href } from "../shell/address";

type Ends = { source: string; target: string };
type Reason = Schema["Finding"]["reason"];

const TONES: Partial<Record<Reason, Tone>> = {
  exists: "good",
  stopped: "warn",
  superseded: "warn",
  suppressed: "warn",
  unconnected: "warn",
};

/** Names come from producers, so each is one word to a shell. */
const shellWord = (word: string) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", `'"'"'`)}'`);

export function Between({ source, target }: Ends) {
  return (
    <Loaded query={useRead("/why", { source, target })}>
      {({ findings, edges, path }) => (
        <>
          {findings.map((finding) => (
            <Finding key={JSON.stringify(finding)} finding={finding} source={source} target={target} />
          ))}
          {edges.map((edge) => (
            <EdgeFacts key={edge.pipeline} edge={edge} />
          ))}
          <Table
            rows={path}
            rowKey={(step) => step.source}
            columns={[
              { head: "From", cell: (step) => <AssetLink fqn={step.source} /> },
              { head: "To", cell: (step) => <AssetLink fqn={step.target} /> },
              { head: "Pipeline", cell: (step) => <PipelineLink fqn={step.pipeline} /> },
              {
                head: "Details",
                hideHead: true,
                look: "tight",
                cell: (step) => <Link href={edgeHref(step.source, step.target)}>SQL and run</Link>,
              },
            ]}
          />
          {findings[0]?.reason === "unconnected" && <HeldUp />}
          {findings[0]?.reason === "unconnected" && !findings.some((finding) => finding.remedy) && (
            <div className="inline remedies">
              <AddEdge source={source} target={target} />
              <span className="muted">if data does flow here, but no job can report it.</span>
            </div>
          )}
        </>
      )}
    </Loaded>
  );
}

function Finding({ finding, source, target }: Ends & { finding: Schema["Finding"] }) {
  const { reason, text, assets, run, fix, remedy } = finding;
  return (
    <>
      <Notice tone={TONES[reason]}>
        {text} {run && <RunLink run={run} />}
        {(reason === "exists" || reason === "superseded") && (
          <Link href={href("/lineage", { asset: target, source, target, past: 1 })}>Show it in the graph</Link>
        )}
        {reason === "backwards" && <Link href={href("/explain", { source: target, target: source })}>Show how</Link>}
        {run && <RunError run={run} />}
      </Notice>
      {assets.length > 0 && (
        <div className="card list">
          {assets.map((fqn) => (
            <AssetLink key={fqn} fqn={fqn} />
          ))}
        </div>
      )}
      {remedy && <Remedies of={[remedy]} />}
      {fix.length > 0 && (
        <Fold summary="The same on the command line">
          <Code text={fix.map((words) => words.map(shellWord).join(" ")).join("\n")} />
        </Fold>
      )}
    </>
  );
}

function HeldUp() {
  const status = useRead("/status").data;
  if (!status || status.pending + status.deadLetters + status.unresolved === 0) return null;
  return (
    <Notice>
      The edge may be held up: <Link href="/health">the health page</Link> has {status.pending} pending,{" "}
      {counted(status.deadLetters, "dead letter")} and {counted(status.unresolved, "unresolved dataset")}.
    </Notice>
  );
}
