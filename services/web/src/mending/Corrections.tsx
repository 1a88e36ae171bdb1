import { type Schema, useRead } from "../api/client";
import { Badge, Loaded, Section } from "../parts/basics";
import { Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { Correct, UndoCorrection } from "./buttons";
import { KINDS, type Kind } from "./correcting";
import { Filtered } from "./Filtered";
import { SettingsPage } from "./SettingsPage";

type Correction = Schema["Correction"];

export function Corrections() {
  const corrections = useRead("/corrections", undefined, { refetchInterval: 15_000 });
  return (
    <SettingsPage>
      <Section title="Make a correction">
        <p className="muted">A correction says what events cannot. Each is previewed first, and can be taken back.</p>
        <div className="inline remedies">
          {(Object.keys(KINDS) as Kind[]).map((kind) => (
            <Correct key={kind} kind={kind} />
          ))}
        </div>
      </Section>
      <Section title="In force">
        <Loaded query={corrections}>
          {(all) => (
            <Filtered label="Filter corrections" rows={[...all].reverse()} textOf={textOf}>
              {(rows, partial) => <CorrectionTable rows={rows} partial={partial} />}
            </Filtered>
          )}
        </Loaded>
      </Section>
    </SettingsPage>
  );
}

const textOf = ({ kind, description, madeBy, reason }: Correction) => [KINDS[kind].did, description, madeBy, reason];

function CorrectionTable({ rows, partial }: { rows: Correction[]; partial: boolean }) {
  return (
    <Table
      rows={rows}
      rowKey={({ id }) => id}
      partial={partial}
      empty="There are none."
      columns={[
        {
          head: "Kind",
          look: "tight",
          cell: ({ kind }) => <Badge>{KINDS[kind].did}</Badge>,
          sortBy: (row) => row.kind,
        },
        {
          head: "What",
          look: "long",
          cell: ({ description, reason }) => (
            <div>
              <code>{description}</code>
              {reason && <p className="muted">{reason}</p>}
            </div>
          ),
          sortBy: (row) => row.description,
        },
        { head: "By", cell: (row) => row.madeBy, sortBy: (row) => row.madeBy },
        { head: "Made", look: "tight", cell: (row) => <Ago time={row.madeAt} />, sortBy: (row) => row.id },
        {
          head: "Take back",
          hideHead: true,
          look: "tight",
          cell: ({ id, kind }) => <UndoCorrection id={id} kind={kind} />,
        },
      ]}
    />
  );
}
