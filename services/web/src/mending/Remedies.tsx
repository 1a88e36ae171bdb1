import type { Schema } from "../api/client";
import { Change } from "../parts/Change";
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

function Remedy({ label, correction, undo, settings, asks }: Schema["Remedy"]) {
  if (correction) return <Correct {...(correction as unknown as Request)} text={label} />;
  if (undo) return <UndoCorrection id={undo} kind="suppress-edge" text={label} />;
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
