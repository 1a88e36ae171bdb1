import {
  Columns3,
  Database,
  EyeOff,
  Folder,
  FolderTree,
  Layers,
  LayoutDashboard,
  Radio,
  Server,
  Table2,
  Workflow,
} from "lucide-react";
import { Link } from "wouter";
import { lineageHref, pipelineHref } from "../shell/address";

const ICONS = {
  table: Table2,
  topic: Radio,
  path: Folder,
  dashboard: LayoutDashboard,
  column: Columns3,
  pipeline: Workflow,
  hidden: EyeOff,
  service: Server,
  database: Database,
  schema: Layers,
  folder: FolderTree,
};
export type Kind = keyof typeof ICONS;

export function KindIcon({ kind }: { kind: Kind }) {
  const Icon = ICONS[kind];
  return (
    <span className={`kind ${kind}`} title={kind}>
      <Icon aria-hidden />
    </span>
  );
}

/** The API gives such a name in place of an asset or pipeline that a restriction hides from the caller. */
export const isHidden = (fqn: string) => /^\(hidden (\d+|pipeline)\)$/.test(fqn);
export const HIDDEN_NOTE = "A restriction hides this from you. An admin can say which group may see it.";

const PART = /(?:^|\.)(?:"((?:[^"]|"")*)"(?=\.|$)|([^.]*))/g;
// Some lists give no kind, so this recognises a path: a URI, with a slash after its authority and no service before it.
const PATH = /^(?:[a-z][\w+-]*:\/\/[^/"]*\/|[a-z][\w+-]*:\/(?!\/)|(?:s3|gs):\/\/)/;

const isPath = (fqn: string, kind?: Kind | null) => (kind ? kind === "path" || kind === "folder" : PATH.test(fqn));
const unquoted = ([, quoted, bare]: RegExpExecArray) => quoted?.replaceAll('""', '"') ?? bare ?? "";

/** The groups that hold an asset or group, outermost first, each with the `fqn` that Browse takes. */
export function groupsAbove(fqn: string, kind?: Kind | null) {
  const upTo = (part: RegExpExecArray) => fqn.slice(0, part.index + part[0].length);
  if (!isPath(fqn, kind))
    return [...fqn.matchAll(PART)].slice(0, -1).map((part) => ({ name: unquoted(part), fqn: upTo(part) }));
  const folders = [...fqn.matchAll(/^[^/]*\/+[^/]+\/|(?!^)[^/]*\//gy)];
  return folders.map((part) => ({ name: part[0].slice(0, -1), fqn: upTo(part) })).filter((each) => each.fqn !== fqn);
}

/** A name's last part, where that lives, and the two in short. For display only: links keep the whole FQN. */
export function splitName(fqn: string, kind?: Kind | null) {
  if (isHidden(fqn)) return { name: "Hidden", place: "restricted", short: "Hidden" };
  if (isPath(fqn, kind)) {
    const cut = fqn.lastIndexOf("/");
    const name = fqn.slice(cut + 1) || fqn;
    return { name, place: fqn.slice(0, Math.max(cut, 0)), short: /[^/]+\/[^/]+$/.exec(fqn.slice(-200))?.[0] ?? name };
  }
  const parts = [...fqn.matchAll(PART)].map(unquoted);
  const [service, ...middle] = parts.slice(0, -1);
  const [name, schema] = [parts.at(-1) ?? fqn, middle.filter((part) => part !== "default")];
  const place = [schema.join("."), service].filter(Boolean).join(" · ");
  return { name, place, short: [...schema.slice(-1), name].join(".") };
}

type NameProps = { fqn: string; kind?: Kind | null; column?: string | null };

export function Name({ fqn, kind, column }: NameProps) {
  const { name, place } = splitName(fqn, kind);
  return (
    <span className="name" title={fqn}>
      <strong>{column ? `${name}.${column}` : name}</strong>
      <small>{place}</small>
    </span>
  );
}

export function AssetLink({ fqn, kind, column }: NameProps) {
  if (isHidden(fqn)) {
    return (
      <span className="named" title={HIDDEN_NOTE}>
        <KindIcon kind="hidden" />
        <Name fqn={fqn} />
      </span>
    );
  }
  return (
    <Link className="named" href={lineageHref(fqn, column)}>
      {kind && <KindIcon kind={kind} />}
      <Name fqn={fqn} kind={kind} column={column} />
    </Link>
  );
}

export function PipelineLink({ fqn, namespace }: { fqn: string; namespace?: string | null }) {
  if (isHidden(fqn)) return <span title={HIDDEN_NOTE}>{fqn}</span>;
  return (
    <Link href={pipelineHref(fqn, namespace)} title={fqn}>
      {splitName(fqn, "pipeline").name}
    </Link>
  );
}

/** The API gives `url` only for http and https, so any other location stays text. */
export function Location({ text, url }: { text: string; url: string | null }) {
  if (!url) return <code>{text}</code>;
  return (
    <a href={url} target="_blank" rel="noreferrer">
      {text}
    </a>
  );
}

/** A table's "From" and "To" cells. */
export function EdgeCells({ source, target }: { source: string; target: string }) {
  return [source, target].map((fqn) => (
    <td key={fqn}>
      <AssetLink fqn={fqn} />
    </td>
  ));
}
