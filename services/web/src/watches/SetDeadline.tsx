import { client } from "../api/client";
import { Change, Field, type Plan } from "../parts/Change";
import { splitName } from "../parts/names";

export function SetDeadline({ asset }: { asset: string }) {
  const { name } = splitName(asset);

  async function preview(form: FormData): Promise<Plan> {
    const [by, timeZone] = [String(form.get("by")) || null, String(form.get("timeZone")).trim()];
    const weekdaysOnly = form.has("weekdaysOnly");
    const rule = by
      ? `is late unless it is written by ${by} (${timeZone}) on each ${weekdaysOnly ? "weekday" : "day"}`
      : "has no deadline, and is judged by its rhythm";
    return {
      effect: (
        <p>{`From now on, ${name} ${rule}. This replaces any earlier deadline, which cannot be brought back.`}</p>
      ),
      async apply() {
        await client.PUT("/api/v1/deadlines", { body: { asset, by, timeZone, weekdaysOnly } });
        return { said: `${name} ${rule}.` };
      },
    };
  }

  const fields = (
    <>
      <Field label="Written by (leave it empty for no deadline)">
        <input name="by" type="time" />
      </Field>
      <Field label="Time zone">
        <input name="timeZone" defaultValue={Intl.DateTimeFormat().resolvedOptions().timeZone} required />
      </Field>
      <label className="field">
        <input name="weekdaysOnly" type="checkbox" /> Only on weekdays
      </label>
    </>
  );
  return (
    <Change title={`Deadline of ${name}`} verb="Set" needs="edit" fields={fields} preview={preview}>
      Set a deadline
    </Change>
  );
}
