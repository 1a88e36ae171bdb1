import { Check, CircleAlert, Copy, Info, TriangleAlert } from "lucide-react";
import { type ReactNode, useState } from "react";
import { Unreachable } from "../api/client";

export type Tone = "good" | "bad" | "warn" | "info" | "plain";

export const counted = (count: number, noun: string) => `${count.toLocaleString()} ${noun}${count === 1 ? "" : "s"}`;

export function Badge({ tone = "plain", children }: { tone?: Tone; children: ReactNode }) {
  return <span className={`badge ${tone}`}>{children}</span>;
}

const NOTICE_ICONS = { good: Check, bad: CircleAlert, warn: TriangleAlert, info: Info, plain: Info };

export function Notice({ tone = "info", children }: { tone?: Tone; children: ReactNode }) {
  const Icon = NOTICE_ICONS[tone];
  return (
    <div className={`notice ${tone}`} role={tone === "bad" ? "alert" : "status"}>
      <Icon aria-hidden />
      <div>{children}</div>
    </div>
  );
}

export const Failure = ({ error }: { error: Error | null }) => error && <Notice tone="bad">{error.message}</Notice>;
export const Empty = ({ children }: { children: ReactNode }) => <p className="empty">{children}</p>;
export const Spinner = () => <div className="spinner" role="progressbar" aria-label="Loading" />;

type Pending<T> = {
  data: T | undefined;
  error: Error | null;
  hasNextPage?: boolean;
  isFetchingNextPage?: boolean;
  fetchNextPage?: () => unknown;
};

/** A query's spinner, error and content, and the button for its next page. */
export function Loaded<T>({ query, children }: { query: Pending<T>; children: (data: T) => ReactNode }) {
  // While the server is away, the frame says once for the whole page that what it shows is old.
  const saidByFrame = query.data !== undefined && query.error instanceof Unreachable;
  return (
    <>
      <Failure error={saidByFrame ? null : query.error} />
      {query.data === undefined ? !query.error && <Spinner /> : children(query.data)}
      {query.hasNextPage && (
        <button
          type="button"
          className="button more"
          disabled={query.isFetchingNextPage}
          onClick={() => query.fetchNextPage?.()}
        >
          Show more
        </button>
      )}
    </>
  );
}

export function Section({ title, aside, children }: { title: string; aside?: ReactNode; children: ReactNode }) {
  return (
    <section aria-label={title}>
      <header>
        <h2>{title}</h2>
        {aside}
      </header>
      {children}
    </section>
  );
}

/** Labelled values. Those with nothing to say are left out. */
export function Facts({ of }: { of: Record<string, ReactNode> }) {
  return (
    <dl className="facts">
      {Object.entries(of)
        .filter(([, value]) => value || value === 0)
        .map(([label, value]) => (
          <div key={label}>
            <dt>{label}</dt>
            <dd>{value}</dd>
          </div>
        ))}
    </dl>
  );
}

type ChoiceProps = { label: string; options: Record<string, string>; value: string; onChange: (value: string) => void };

export function Choice({ label, options, value, onChange }: ChoiceProps) {
  return (
    <fieldset className="choice" aria-label={label}>
      {Object.entries(options).map(([option, text]) => (
        <button type="button" key={option} aria-pressed={option === value} onClick={() => onChange(option)}>
          {text}
        </button>
      ))}
    </fieldset>
  );
}

export function CopyButton({ text, label = "Copy" }: { text: string; label?: string }) {
  const [copied, setCopied] = useState(false);
  if (!navigator.clipboard) return null; // Browsers offer it only over HTTPS and on this machine.
  return (
    <button
      type="button"
      className="icon-button"
      aria-label={label}
      title={label}
      onClick={() => navigator.clipboard.writeText(text).then(() => setCopied(true))}
      onBlur={() => setCopied(false)}
    >
      {copied ? <Check /> : <Copy />}
    </button>
  );
}

const SHOWN_CHARACTERS = 200_000;

export function Code({ text }: { text: string }) {
  const rest = text.length - SHOWN_CHARACTERS;
  return (
    <div className="code">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <pre tabIndex={0}>
        {text.slice(0, SHOWN_CHARACTERS)}
        {rest > 0 && `\n… and ${counted(rest, "more character")}. Copy takes them all.`}
      </pre>
      <CopyButton text={text} />
    </div>
  );
}

/** A section that folds. Its content is made, and so fetched, only once it is open. */
export function Fold({ summary, children }: { summary: ReactNode; children: ReactNode }) {
  const [open, setOpen] = useState(false);
  return (
    <details onToggle={(event) => setOpen(event.currentTarget.open)}>
      <summary>{summary}</summary>
      {open && children}
    </details>
  );
}
