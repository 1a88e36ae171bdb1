import { Calendar } from "lucide-react";
import { useRef, useState } from "react";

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

function localText(time: string | null) {
  const date = new Date(time ?? "");
  if (Number.isNaN(date.getTime())) return "";
  return new Date(date.getTime() - date.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}

const DAY_AND_TIME = /^(\d{4}-\d\d-\d\d)(?:[T ]+(\d\d?:\d\d))?$/;

/** Gives a local date and time as UTC, or nothing if the text is none. */
function parseLocal(text: string, endOfDay?: boolean) {
  const [, day, time] = DAY_AND_TIME.exec(text) ?? [];
  const date = new Date(`${day}T${time?.padStart(5, "0") ?? (endOfDay ? "23:59:59.999" : "00:00")}`);
  // `Date` would take 31 February for a day in March.
  return day && date.getFullYear() >= 1970 && date.getDate() === Number(day.slice(-2)) ? date.toISOString() : undefined;
}

type TimeInputProps = {
  label: string;
  value: string | null;
  /** A date with no time stands for the end of that day, and not for its start. */
  endOfDay?: boolean;
  onChange: (time: string | null) => void;
};

/** Shows local time, and gives UTC so that a link means the same to everyone. */
// It is a text field because a browser's own field for this gives no value until it has a time too.
export function TimeInput({ label, value, endOfDay, onChange }: TimeInputProps) {
  const [draft, setDraft] = useState<string>();
  const [refused, setRefused] = useState(false);
  const calendar = useRef<HTMLInputElement>(null);

  function take(text: string) {
    const time = text ? parseLocal(text, endOfDay) : null;
    setRefused(time === undefined);
    if (time === undefined) return;
    setDraft(undefined);
    if (time !== value) onChange(time);
  }
  const takeDraft = () => draft !== undefined && take(draft.trim());

  return (
    <span className="time-input">
      <label className="field">
        {label}
        <input
          value={draft ?? localText(value)}
          placeholder="YYYY-MM-DD hh:mm"
          autoComplete="off"
          aria-invalid={refused}
          onChange={({ target }) => {
            setDraft(target.value);
            // A whole new time is taken at once. One that is being edited in place waits for Enter.
            const typedToEnd = target.selectionStart === target.value.length && /:\d\d$/.test(target.value);
            if (typedToEnd || !target.value) take(target.value.trim());
          }}
          onBlur={takeDraft}
          onKeyDown={({ key }) => key === "Enter" && takeDraft()}
        />
      </label>
      <button type="button" className="icon-button" title="Calendar" onClick={() => calendar.current?.showPicker()}>
        <Calendar aria-hidden />
      </button>
      <input
        ref={calendar}
        type="date"
        tabIndex={-1}
        aria-hidden
        value={localText(value).slice(0, 10)}
        onChange={({ target }) => take(target.value)}
      />
      {refused && <small role="alert">Give a date like 2026-03-01, or 2026-03-01 14:30.</small>}
    </span>
  );
}
