import { Link } from "wouter";
import { browseHref } from "../shell/address";
import { groupsAbove, isHidden, type Kind } from "./names";

/** Where a name lives. Each part leads to all that is there. */
export function Crumbs({ fqn, kind, fromTop }: { fqn: string; kind?: Kind | null; fromTop?: boolean }) {
  const groups = isHidden(fqn) ? [] : groupsAbove(fqn, kind);
  return (
    <nav className="places" aria-label="Where it is">
      {fromTop && <Link href={browseHref()}>Everything</Link>}
      {groups.map((group) => (
        <Link key={group.fqn} title={group.name} href={browseHref(group.fqn)}>
          {group.name}
        </Link>
      ))}
    </nav>
  );
}
