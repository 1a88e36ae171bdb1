import type { ReactNode } from "react";
import { Crumbs } from "./Crumbs";
import { splitName } from "./names";

type Props = { lead: string; fqn: string; column?: string | null; children?: ReactNode };

/** Heads a page about one asset or column. `children` are its buttons. */
export function AssetHeading({ lead, fqn, column, children }: Props) {
  const { name } = splitName(fqn);
  return (
    <header className="spread">
      <div>
        <Crumbs fqn={fqn} />
        <h1>
          {lead} {column ? `${name}.${column}` : name}
        </h1>
      </div>
      <div className="inline">{children}</div>
    </header>
  );
}
