import { update, useParams } from "../shell/address";
import { useSettled } from "./Search";

/** The text to filter by, once typing has paused, and without spaces around it. */
export const useFilterText = (parameter = "q") => useSettled((useParams().get(parameter) ?? "").trim());

/** A field whose text is kept in the address. Read it with `useFilterText`. */
export function TextFilter({ label, parameter = "q" }: { label: string; parameter?: string }) {
  return (
    <input
      type="search"
      aria-label={label}
      placeholder={label}
      value={useParams().get(parameter) ?? ""}
      onChange={({ target }) => update({ [parameter]: target.value || null }, { replace: true })}
    />
  );
}
