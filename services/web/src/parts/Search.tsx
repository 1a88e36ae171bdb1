import { Search as SearchIcon } from "lucide-react";
import { type KeyboardEvent, useEffect, useId, useRef, useState } from "react";
import { get, type Schema, useRead } from "../api/client";
import { lineageHref, pipelineHref } from "../shell/address";
import { KindIcon, Name } from "./names";

type Hit = Schema["Hit"];

export const hitHref = (hit: Hit) =>
  hit.type === "pipeline" ? pipelineHref(hit.fqn, hit.namespace) : lineageHref(hit.fqn, hit.column);

export function HitLabel({ hit }: { hit: Hit }) {
  const kind = hit.type === "asset" ? (hit.kind ?? "table") : hit.type;
  return (
    <>
      <KindIcon kind={kind} />
      <Name fqn={hit.fqn} kind={hit.kind ?? "pipeline"} column={hit.column} />
      <span className="muted end">{kind}</span>
    </>
  );
}

export function useSettled(text: string) {
  const [settled, setSettled] = useState(text);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(text), 100);
    return () => clearTimeout(timer);
  }, [text]);
  return settled;
}

/** What a typed name means, if it is the ending of just one. */
async function onlyMatch(ending: string, type: Hit["type"]) {
  const found = ending ? await get("/names", { ending, limit: 2 }).catch(() => undefined) : undefined;
  return found?.hits.length === 1 ? found.hits.find((hit) => hit.type === type) : undefined;
}

export const TOO_SHORT = "Only some names were searched. Type three characters to search them all.";

type Props = {
  label: string;
  initial?: string;
  only?: Hit["type"];
  /** The page's main search, which the `/` key reaches. */
  main?: boolean;
  autoFocus?: boolean;
  onPick: (hit: Hit) => void;
  /** This gets the text when no result was picked: to show all results, on Enter, or on leaving a field of a form. */
  onSubmit: (text: string) => void;
};

export function Search({ label, initial = "", only, main, autoFocus, onPick, onSubmit }: Props) {
  const id = useId();
  const [text, setText] = useState(initial);
  const [open, setOpen] = useState(false);
  const [active, setActive] = useState(0);
  const q = useSettled(text.trim());
  const found = useRead("/search", { q, type: only, limit: 8 }, { enabled: open && q !== "", keepPrevious: true });
  const hits = found.data?.hits ?? [];
  const upToDate = q === text.trim() && !found.isPlaceholderData;
  const shown = open && text.trim() !== "" && !found.isPending;
  const choices = main && found.data?.next ? [...hits, undefined] : hits;

  const note = found.error?.message ?? (found.data?.tooShort ? TOO_SHORT : !hits.length && "Nothing has that name.");
  const typed = useRef(false);

  async function choose(picked?: Hit) {
    setOpen(false);
    typed.current = false;
    const hit = picked ?? (only && (await onlyMatch(text.trim(), only)));
    if (typed.current) return; // Typing has gone on meanwhile.
    if (hit) onPick(hit);
    else onSubmit(text.trim());
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.nativeEvent.isComposing) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) {
      event.preventDefault();
      setActive(open && choices.length ? (active + step + choices.length) % choices.length : 0);
      setOpen(true);
    } else if (event.key === "Enter") choose(shown && upToDate ? choices[active] : undefined);
    else if (event.key === "Escape") setOpen(false);
    else if (event.key === "/" && main && !text) event.preventDefault(); // The shortcut must not type a slash.
  }

  return (
    <div className="search">
      <SearchIcon aria-hidden />
      <input
        id={main ? "search" : undefined}
        role="combobox"
        aria-label={label}
        aria-expanded={shown}
        aria-controls={id}
        aria-activedescendant={shown && hits.length ? `${id}-${active}` : undefined}
        placeholder={label}
        autoComplete="off"
        spellCheck={false}
        // biome-ignore lint/a11y/noAutofocus: searching is what the home page is for
        autoFocus={autoFocus}
        value={text}
        onChange={(event) => {
          setText(event.target.value);
          typed.current = true;
          setActive(0);
          setOpen(true);
        }}
        onKeyDown={onKeyDown}
        onBlur={() => (only && typed.current && document.hasFocus() ? choose() : setOpen(false))}
      />
      {main && <kbd>/</kbd>}
      {shown && (
        <div className="card hits" role="listbox" id={id} aria-label="Matches" aria-busy={!upToDate}>
          {choices.map((hit, index) => (
            <div
              key={JSON.stringify(hit ?? "all")}
              id={`${id}-${index}`}
              className="named"
              role="option"
              tabIndex={-1}
              aria-selected={index === active}
              onMouseMove={() => setActive(index)}
              onMouseDown={() => choose(hit)}
            >
              {hit ? <HitLabel hit={hit} /> : <span className="link">All results</span>}
            </div>
          ))}
          {note && (
            // biome-ignore lint/a11y/useFocusableInteractive: it cannot be chosen
            <div className="muted" role="option" aria-disabled>
              {note}
            </div>
          )}
        </div>
      )}
    </div>
  );
}
