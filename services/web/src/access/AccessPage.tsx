import type { ReactNode } from "react";
import { Link } from "wouter";
import { Empty } from "../parts/basics";
import { useWhoMay } from "../parts/Change";
import { usePage, useTitle } from "../shell/address";

export const ACCESS_PAGES: Record<string, string> = {
  "/tokens": "Tokens",
  "/people": "People",
  "/restrictions": "Restrictions",
  "/audit": "Audit trail",
};

/** Frames a page about who may do what. Admins get links to the others. */
export function AccessPage({ forAnyone, children }: { forAnyone?: boolean; children: ReactNode }) {
  const page = usePage();
  const whoMay = useWhoMay("admin");
  useTitle(ACCESS_PAGES[page] ?? "Access");
  return (
    <main className="page">
      <div className="spread">
        <h1>{ACCESS_PAGES[page]}</h1>
        {!whoMay && (
          <nav className="choice" aria-label="Access">
            {Object.entries(ACCESS_PAGES).map(([to, label]) => (
              <Link key={to} href={to} aria-current={to === page ? "page" : undefined}>
                {label}
              </Link>
            ))}
          </nav>
        )}
      </div>
      {!whoMay || forAnyone ? children : <Empty>This page is for admins. {whoMay}</Empty>}
    </main>
  );
}
