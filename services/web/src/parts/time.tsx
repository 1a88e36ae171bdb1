const UNITS = [
  ["year", 31_557_600],
  ["month", 2_629_800],
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;
const relative = new Intl.RelativeTimeFormat("en");
const absolute = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const exactTime = (time: string) => (Number.isNaN(Date.parse(time)) ? time : absolute.format(new Date(time)));
export const hoursAgo = (hours: number) => new Date(Date.now() - hours * 3_600_000).toISOString();

export function Ago({ time }: { time: string }) {
  const seconds = (Date.parse(time) - Date.now()) / 1000;
  // "30 hours ago" says whether last night's run came; "1 day ago" does not.
  const unit = UNITS.find(([name, size]) => Math.abs(seconds) >= (name === "minute" ? size : 2 * size));
  return (
    <time dateTime={time} title={exactTime(time)}>
      {unit ? relative.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now"}
    </time>
  );
}

export function duration(seconds: number) {
  if (seconds < 1) return "< 1 s";
  if (seconds < 90) return `${Math.round(seconds)} s`;
  if (seconds < 5_400) return `${Math.round(seconds / 60)} min`;
  if (seconds < 172_800) return `${+(seconds / 3_600).toFixed(1)} h`;
  return `${+(seconds / 86_400).toFixed(1)} days`;
}

function localValue(time: string | null) {
  const date = new Date(time ?? "");
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

type TimeInputProps = { label: string; value: string | null; onChange: (time: string | null) => void };

/** Shows local time, and gives UTC so that a link means the same to everyone. */
export function TimeInput({ label, value, onChange }: TimeInputProps) {
  return (
    <label className="field">
      {label}
      <input
        type="datetime-local"
        max="9999-12-31T23:59"
        className={value ? undefined : "unset"}
        // The value is set directly, because a controlled input would wipe a date that is half typed.
        ref={(input) => {
          if (input && input !== document.activeElement) input.value = localValue(value);
        }}
        onChange={({ target }) => {
          if (target.value >= "1970") onChange(new Date(target.value).toISOString());
          else if (!target.value && !target.validity.badInput) onChange(null);
        }}
      />
    </label>
  );
}
