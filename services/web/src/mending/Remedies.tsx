import { client, get, type Schema } from "../api/client";
import { counted } from "../parts/basics";
import { Change, type Plan } from "../parts/Change";
import { Correct, UndoCorrection } from "./buttons";
import type { Request } from "./correcting";
import { planEntries } from "./entries";
import { ServiceField } from "./fields";

/** The changes that the server offers for a problem, as buttons. Where it has none, the command is shown. */
export function Remedies({ of, command }: { of: Schema["Remedy"][]; command?: string | null }) {
  if (!of.length) return command && <code>{command}</code>;
  return (
    <div className="inline remedies">
      {of.map((remedy) => (
        <Remedy key={remedy.label} {...remedy} />
      ))}
    </div>
  );
}

function Remedy({ label, correction, undo, register, settings, asks }: Schema["Remedy"]) {
  if (correction) return <Correct {...(correction as unknown as Request)} text={label} />;
  if (undo) return <UndoCorrection id={undo} kind="suppress-edge" text={label} />;
  if (register) {
    return (
      <Change title={label} verb="Add" needs="admin" preview={() => planRegistering(register)}>
        {label}
      </Change>
    );
  }
  const fields = asks && (
    <>
      <p>
        Choose the service of <code>{settings.map(({ key }) => key).join(" and ")}</code>.
      </p>
      <ServiceField name="service" />
    </>
  );
  const filled = (form: FormData) => settings.map((change) => ({ ...change, after: String(form.get("service")) }));
  return (
    <Change
      title={label}
      verb="Apply"
      needs="admin"
      fields={fields}
      preview={(form) => planEntries(asks ? filled(form) : settings)}
    >
      {label}
    </Change>
  );
}

// An import may have described the table since the preview.
const KEPT = ["columns", "description", "owners", "tags", "location"] as const;

async function planRegistering(fqn: string): Promise<Plan> {
  const waiting = (await get("/unresolved", { limit: 10_000 })).datasets.find((dataset) => dataset.fqn === fqn);
  if (!waiting) return { effect: <p>No dataset waits for this table now.</p> };
  const body = { tables: [{ fqn }], topics: [], paths: [] };
  return {
    effect: (
      <p>
        <code>{fqn}</code> is added to the catalog, with no columns. It has {counted(waiting.edges, "edge")}, of which
        each shows once its other end is in the catalog too.
      </p>
    ),
    async apply() {
      await client.PUT("/api/v1/catalog/tables", { body, params: { query: { keep: [...KEPT] } } });
      return { said: `Added ${fqn} to the catalog.`, undo: () => client.POST("/api/v1/catalog/remove", { body }) };
    },
  };
}
