// A session lives in a cookie that scripts cannot read. A token is traded for one at once, and is kept nowhere.
import { useSyncExternalStore } from "react";
import { cache, client, PAGE_KEY } from "./client";

/** `generation` rises whenever the browser becomes someone else. `problem` says why the last token was refused. */
type Session = { generation: number; problem?: string };

let session: Session = { generation: 0 };
const changes = new EventTarget();
const otherTabs = new BroadcastChannel("lineway.session");

function setSession(next: Session) {
  session = next;
  changes.dispatchEvent(new Event("change"));
}

// Replies that were cached for one caller must not be shown to the next.
function startAfresh() {
  cache.clear();
  setSession({ generation: session.generation + 1 });
}
otherTabs.onmessage = startAfresh;

export const setProblem = (problem?: string) => setSession({ ...session, problem });

/** If the request fails, the browser keeps the session that it has. */
async function changeSession(request: Promise<unknown>) {
  try {
    await request;
  } catch (error) {
    return setProblem((error as Error).message);
  }
  startAfresh();
  otherTabs.postMessage(null);
}

export async function signInWithToken(text: string) {
  const token = text.trim().replace(/^Bearer\s+/i, "");
  if (!/^[\w.-]+$/.test(token)) return setProblem("That is not a token");
  // The cookie also reaches this host's other ports. It works only with this key, which they cannot read.
  if (!localStorage.getItem(PAGE_KEY))
    localStorage.setItem(PAGE_KEY, crypto.getRandomValues(new Uint32Array(8)).join("-"));
  await changeSession(client.POST("/api/v1/session", { headers: { Authorization: `Bearer ${token}` } }));
}

export const signOut = () => changeSession(client.POST("/api/v1/sign-out"));

/** Signs in with the token of a link, which leaves the address bar and the tab's history. */
export async function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (token) await signInWithToken(token);
}

/** Lineway 0.1.0 left its token in local storage. */
export async function takeStoredToken() {
  const token = localStorage.getItem("lineway.token");
  localStorage.removeItem("lineway.token");
  if (token) await signInWithToken(token);
}

function subscribe(changed: () => void) {
  changes.addEventListener("change", changed);
  return () => changes.removeEventListener("change", changed);
}

export const useSession = () => useSyncExternalStore(subscribe, () => session);
