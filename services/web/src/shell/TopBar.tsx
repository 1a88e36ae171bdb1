import { KeyRound, LogOut, type LucideIcon, Menu, Settings, SunMoon } from "lucide-react";
import { useEffect, useState } from "react";
import { Link } from "wouter";
import { useRead } from "../api/client";
import { signOut } from "../api/session";
import { hitHref, Search } from "../parts/Search";
import { go, href, usePage, useParams } from "./address";
import logo from "./logo.svg";
import { PAGES } from "./pages";
import { switchTheme } from "./theme";

// An entry leads to the first of the views that share it.
const ENTRIES = PAGES.filter((page) => page.menu && page === PAGES.find(({ menu }) => menu === page.menu));
// On a wide screen, these entries show only their icon.
const ICONS: Record<string, LucideIcon> = { Settings, Access: KeyRound };

function focusSearch(event: KeyboardEvent) {
  const typing = event.target instanceof Element && event.target.matches("input, textarea, select");
  if ((event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
}

export function TopBar({ user }: { user: string }) {
  const path = usePage();
  const params = useParams();
  const [open, setOpen] = useState(false);
  const current = PAGES.find((page) => page.path === path)?.menu;
  const status = useRead("/status", undefined, { live: true }).data;
  const troubles = status ? status.deadLetters + status.unresolved : 0;
  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src={logo} alt="" width={24} height={24} />
        <span>Lineway</span>
      </Link>
      {path !== "/" && (
        <Search
          key={`${path}?${params}`}
          main
          label="Search tables, columns and pipelines"
          onPick={(hit) => go(hitHref(hit))}
          onSubmit={(q) => go(href("/", { q }))}
        />
      )}
      <button
        type="button"
        className="icon-button menu"
        title="Menu"
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        <Menu aria-hidden />
      </button>
      <nav aria-label="Main">
        {ENTRIES.map(({ path: to, menu = "" }) => {
          const Icon = ICONS[menu];
          return (
            <Link
              key={to}
              href={to}
              title={Icon && menu}
              aria-current={menu === current ? "page" : undefined}
              onClick={() => setOpen(false)}
            >
              {Icon && <Icon aria-hidden />}
              <span>{menu}</span>
              {to === "/health" && troubles > 0 && <span className="badge warn">{troubles.toLocaleString()}</span>}
            </Link>
          );
        })}
        <button type="button" title="Switch between light and dark" onClick={switchTheme}>
          <SunMoon aria-hidden />
          <span>Switch between light and dark</span>
        </button>
        <button type="button" title={`Sign out (${user})`} onClick={signOut}>
          <LogOut aria-hidden />
          <span>Sign out</span>
        </button>
      </nav>
    </header>
  );
}
