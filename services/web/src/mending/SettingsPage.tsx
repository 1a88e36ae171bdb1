import type { ReactNode } from "react";
import { Link } from "wouter";
import { usePage, useTitle } from "../shell/address";

const PAGES: Record<string, string> = { "/settings": "Naming rules", "/corrections": "Corrections" };

/** Frames a page on which people put lineage right. */
export function SettingsPage({ children }: { children: ReactNode }) {
  const page = usePage();
  useTitle(PAGES[page] ?? "Settings");
  return (
    <main className="page">
      <div className="spread">
        <h1>{PAGES[page]}</h1>
        <nav className="choice" aria-label="Settings">
          {Object.entries(PAGES).map(([to, label]) => (
            <Link key={to} href={to} aria-current={to === page ? "page" : undefined}>
              {label}
            </Link>
          ))}
        </nav>
      </div>
      {children}
    </main>
  );
}
