import { Link } from "wouter";
import type { Schema } from "../api/client";
import { Section } from "../parts/basics";
import { Table } from "../parts/Table";
import { runHref } from "../shell/address";

export function RunTests({ tests }: { tests: Schema["RunTest"][] }) {
  return (
    <Section title="Tests">
      <Table
        rows={tests}
        rowKey={(test) => tests.indexOf(test)}
        columns={[
          { head: "Test", look: "long", cell: (test) => test.name, sortBy: (test) => test.name },
          { head: "Result", cell: (test) => test.status, sortBy: (test) => test.status },
          { head: "Severity", cell: (test) => test.severity, sortBy: (test) => test.severity },
        ]}
      />
    </Section>
  );
}

export function RunDependencies({ dependencies }: { dependencies: Schema["RunDependency"][] }) {
  return (
    <Section title="Dependencies">
      <Table
        rows={dependencies}
        rowKey={(each) => dependencies.indexOf(each)}
        columns={[
          {
            head: "Job",
            look: "long",
            cell: ({ job, namespace, runId }) =>
              runId ? <Link href={runHref({ namespace, runId })}>{job}</Link> : job,
          },
          { head: "Direction", cell: (each) => each.direction },
          { head: "Namespace", look: "long", cell: (each) => each.namespace },
        ]}
      />
    </Section>
  );
}
