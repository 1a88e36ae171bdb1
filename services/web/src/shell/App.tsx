import { LogOut, SunMoon } from "lucide-react";
import { useEffect } from "react";
import { Link, Route, Switch } from "wouter";
import { navigate, usePathname } from "wouter/use-browser-location";
import { hasStatus, useRead } from "../api/client";
import { setToken, useToken } from "../api/session";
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
import { href, useParams } from "./address";
import logo from "./logo.svg";
import { SignIn } from "./SignIn";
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
  const token = useToken();
  return token ? <SignedIn key={token} /> : <SignIn />;
}

function SignedIn() {
  const rights = useRead("/tokens/self");
  if (hasStatus(rights.error, 401)) return <SignIn problem={rights.error?.message} />;
  if (!rights.data) return <main className="page">{<Loaded query={rights}>{() => null}</Loaded>}</main>;
  if (rights.data.scopes.every((scope) => scope === "ingest")) {
    return <SignIn problem="That token can only send events. This needs the read or admin scope." />;
  }
  return (
    <>
      <TopBar user={rights.data.name} />
      <LossBanner />
      <Pages />
    </>
  );
}

/** Any answer on any page may be incomplete while events are lost. Health shows the details itself. */
function LossBanner() {
  const lost = useRead("/status").data?.lost;
  if (usePathname() === "/health" || !lost) return null;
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
  const path = usePathname();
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
          onPick={(hit) => navigate(hitHref(hit))}
          onSubmit={(q) => navigate(href("/", { q }))}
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
      <button type="button" className="icon-button" title={`Sign out (${user})`} onClick={() => setToken(null)}>
        <LogOut aria-hidden />
      </button>
    </header>
  );
}
