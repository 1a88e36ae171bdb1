import { useQuery } from "@tanstack/react-query";
import { KeyRound, LogOut, SunMoon } from "lucide-react";
import { useEffect } from "react";
import { Link, Route, Router, Switch } from "wouter";
import { Audit } from "../access/Audit";
import { People } from "../access/People";
import { Restrictions } from "../access/Restrictions";
import { Tokens } from "../access/Tokens";
import { hasStatus, read, useRead } from "../api/client";
import { setProblem, signOut, useSession } from "../api/session";
import { Lineage } from "../graph/Lineage";
import { Changes } from "../pages/Changes";
import { Connect } from "../pages/Connect";
import { Explain } from "../pages/Explain";
import { Health } from "../pages/Health";
import { Home } from "../pages/Home";
import { Impact } from "../pages/Impact";
import { Pipeline } from "../pages/Pipeline";
import { Pipelines } from "../pages/Pipelines";
import { Run } from "../pages/Run";
import { Loaded, Notice } from "../parts/basics";
import { lostEvents } from "../parts/Losses";
import { hitHref, Search } from "../parts/Search";
import { go, href, PREFIX, usePage, useParams } from "./address";
import logo from "./logo.svg";
import { NoRole, SignIn } from "./SignIn";
import { switchTheme } from "./theme";

const MENU = {
  "/pipelines": "Pipelines",
  "/changes": "Changes",
  "/explain": "Explain",
  "/health": "Health",
  "/connect": "Connect",
};

/** The address stays as it is while someone signs in, so a deep link survives. */
export function App() {
  const { generation, problem } = useSession();
  return (
    <Router base={PREFIX}>
      <Gate key={generation} problem={problem} />
    </Router>
  );
}

function Gate({ problem }: { problem?: string }) {
  // Asking again would empty the sign-in form of someone who comes back to the tab with a token.
  const rights = useQuery({ ...read("/tokens/self"), refetchOnWindowFocus: (query) => !query.state.error });
  // Only someone who was signed in needs to hear why they no longer are.
  if (hasStatus(rights.error, 401)) return <SignIn problem={problem ?? (rights.data && rights.error?.message)} />;
  if (!rights.data) return <main className="page">{<Loaded query={rights}>{() => null}</Loaded>}</main>;
  if (!rights.data.scopes.length) return <NoRole rights={rights.data} problem={problem} />;
  return (
    <>
      <TopBar user={rights.data.name} />
      {problem && (
        <Notice tone="warn">
          {problem}. You are still signed in as {rights.data.name}.{" "}
          <button type="button" className="button" onClick={() => setProblem()}>
            Dismiss
          </button>
        </Notice>
      )}
      <LossBanner />
      <Pages />
    </>
  );
}

/** Any answer on any page may be incomplete while events are lost. Health shows the details itself. */
function LossBanner() {
  const lost = useRead("/status").data?.lost;
  if (usePage() === "/health" || !lost) return null;
  return (
    <Notice tone="bad">
      {lostEvents(lost)} <Link href="/health">See Health</Link>
    </Notice>
  );
}

// services/lineway/api/web.py lists the same paths.
function Pages() {
  const params = useParams();
  const fqn = params.get("fqn");
  return (
    <Switch>
      <Route path="/lineage" component={Lineage} />
      <Route path="/impact" component={Impact} />
      <Route path="/changes" component={Changes} />
      <Route path="/pipelines">
        {fqn ? <Pipeline key={fqn} fqn={fqn} namespace={params.get("namespace")} /> : <Pipelines />}
      </Route>
      <Route path="/runs">
        <Run key={String(params)} namespace={params.get("namespace") ?? ""} runId={params.get("runId") ?? ""} />
      </Route>
      <Route path="/health" component={Health} />
      <Route path="/explain" component={Explain} />
      <Route path="/connect" component={Connect} />
      <Route path="/tokens" component={Tokens} />
      <Route path="/people" component={People} />
      <Route path="/restrictions" component={Restrictions} />
      <Route path="/audit" component={Audit} />
      <Route component={Home} />
    </Switch>
  );
}

function focusSearch(event: KeyboardEvent) {
  const typing = event.target instanceof HTMLInputElement;
  if ((event.key === "/" && !typing) || (event.key === "k" && (event.ctrlKey || event.metaKey))) {
    event.preventDefault();
    document.getElementById("search")?.focus();
  }
}

function TopBar({ user }: { user: string }) {
  const path = usePage();
  const params = useParams();
  const status = useRead("/status", undefined, { refetchInterval: 30_000 }).data;
  const troubles = status ? status.deadLetters + status.unresolved : 0;
  useEffect(() => {
    addEventListener("keydown", focusSearch);
    return () => removeEventListener("keydown", focusSearch);
  }, []);
  return (
    <header className="top-bar">
      <Link href="/" className="brand">
        <img src={logo} alt="" width={24} height={24} />
        Lineway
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
      <nav>
        {Object.entries(MENU).map(([to, label]) => (
          <Link key={to} href={to} aria-current={to === path ? "page" : undefined}>
            {label}
            {to === "/health" && troubles > 0 && <span className="badge warn">{troubles.toLocaleString()}</span>}
          </Link>
        ))}
      </nav>
      <button type="button" className="icon-button" title="Switch between light and dark" onClick={switchTheme}>
        <SunMoon aria-hidden />
      </button>
      <Link href="/tokens" className="icon-button" title="Tokens and access">
        <KeyRound aria-hidden />
      </Link>
      <button type="button" className="icon-button" title={`Sign out (${user})`} onClick={signOut}>
        <LogOut aria-hidden />
      </button>
    </header>
  );
}
