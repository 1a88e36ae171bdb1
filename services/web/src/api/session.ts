// The token is kept in local storage, so that a link from Airflow or a chat opens signed in.
import { useSyncExternalStore } from "react";

const KEY = "lineway.token";

export const currentToken = () => localStorage.getItem(KEY);

export function setToken(token: string | null) {
  if (token) localStorage.setItem(KEY, token.trim().replace(/^Bearer\s+/i, ""));
  else localStorage.removeItem(KEY);
  dispatchEvent(new Event("storage")); // Browsers tell only the other tabs.
}

/** Moves the token of a sign-in link out of the address bar and the tab's history. */
export function takeTokenFromLink() {
  const token = new URLSearchParams(location.hash.slice(1)).get("token");
  if (token === null) return;
  history.replaceState(null, "", location.pathname + location.search);
  if (token) setToken(token);
}

function subscribe(changed: () => void) {
  addEventListener("storage", changed);
  return () => removeEventListener("storage", changed);
}

export const useToken = () => useSyncExternalStore(subscribe, currentToken);
