import { Link } from "wouter";
import type { Schema } from "../api/client";
import { Section, Table } from "../parts/basics";
import { runHref } from "../shell/address";

export function RunTests({ tests }: { tests: Schema["RunTest"][] }) {
  return (
    <Section title="Tests">
      <Table heads={["Test", "Result", "Severity"]} rows={tests}>
        {(test) => (
          <>
            <td>{test.name}</td>
            <td>{test.status}</td>
            <td>{test.severity}</td>
          </>
        )}
      </Table>
    </Section>
  );
}

export function RunDependencies({ dependencies }: { dependencies: Schema["RunDependency"][] }) {
  return (
    <Section title="Dependencies">
      <Table heads={["Direction", "Job", "Namespace"]} rows={dependencies}>
        {({ direction, job, namespace, runId }) => (
          <>
            <td>{direction}</td>
            <td>{runId ? <Link href={runHref({ namespace, runId })}>{job}</Link> : job}</td>
            <td>{namespace}</td>
          </>
        )}
      </Table>
    </Section>
  );
}
