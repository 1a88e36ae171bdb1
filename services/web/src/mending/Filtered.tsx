import { type ReactNode, useState } from "react";

const [FILTER_FROM, SHOWN] = [8, 100];

type Props<T> = {
  label: string;
  rows: T[];
  textOf: (row: T) => string[];
  children: (rows: T[], partial: boolean) => ReactNode;
};

/** A list that is loaded whole may have thousands of rows, so a long one gets a filter and is shown in part. */
export function Filtered<T>({ label, rows, textOf, children }: Props<T>) {
  const [text, setText] = useState("");
  const [limit, setLimit] = useState(SHOWN);
  const wanted = text.trim().toLowerCase();
  const matches = rows.filter((row) => textOf(row).some((each) => each.toLowerCase().includes(wanted)));
  return (
    <>
      {(rows.length >= FILTER_FROM || text) && (
        <input
          type="search"
          aria-label={label}
          placeholder={label}
          value={text}
          onChange={(event) => setText(event.target.value)}
        />
      )}
      {children(matches.slice(0, limit), matches.length > limit)}
      {matches.length > limit && (
        <button type="button" className="button more" onClick={() => setLimit(limit * 3)}>
          Show more of {matches.length.toLocaleString()}
        </button>
      )}
    </>
  );
}
