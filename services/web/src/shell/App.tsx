import { useQuery } from "@tanstack/react-query";
import { Link, Router } from "wouter";
import { hasStatus, read, useRead } from "../api/client";
import { setProblem, useSession } from "../api/session";
import { Loaded, Notice } from "../parts/basics";
import { ChangeFrame } from "../parts/Change";
import { lostEvents } from "../parts/Losses";
import { PREFIX, usePage } from "./address";
import { NotFound } from "./NotFound";
import { Outage } from "./Outage";
import { PAGES } from "./pages";
import { NoRole, SignIn } from "./SignIn";
import { TopBar } from "./TopBar";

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
      <Outage />
      <LossBanner />
      <ChangeFrame>
        <Page />
      </ChangeFrame>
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

function Page() {
  const path = usePage();
  const View = PAGES.find((page) => page.path === path)?.view ?? NotFound;
  return <View />;
}
