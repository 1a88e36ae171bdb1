// Every view's state is in its URL. Names go in the query, where any character survives.
import { useEffect, useMemo } from "react";
// The `useSearch` of wouter itself decodes once too often, which would spoil a name with a percent sign.
import { navigate, usePathname, useSearch } from "wouter/use-browser-location";

/** The path under which a proxy serves Lineway. No page's own path has a second slash. */
export const PREFIX = location.pathname.slice(0, location.pathname.lastIndexOf("/")).replace(/^\/+/, "/");
export const SERVER_URL = location.origin + PREFIX;

export const go = (to: string) => navigate(PREFIX + to);
export const usePage = () => usePathname().slice(PREFIX.length);
export const currentPage = () => location.pathname.slice(PREFIX.length) + location.search;

type Values = Record<string, string | number | string[] | null | undefined>;

function withValues(path: string, params: URLSearchParams, values: Values) {
  for (const [name, value] of Object.entries(values)) {
    params.delete(name);
    for (const each of [value ?? []].flat()) params.append(name, String(each));
  }
  return params.size ? `${path}?${params}` : path;
}

export const href = (path: string, values: Values = {}) => withValues(path, new URLSearchParams(), values);

/** Changes these parameters of the current view. Null removes one. */
export function update(values: Values, { replace = false } = {}) {
  navigate(withValues(location.pathname, new URLSearchParams(location.search), values), { replace });
}

export function useParams() {
  const search = useSearch();
  return useMemo(() => new URLSearchParams(search), [search]);
}

export function useTitle(title: string) {
  useEffect(() => {
    document.title = `${title} · Lineway`;
  }, [title]);
}

export const lineageHref = (asset: string, column?: string | null) => href("/lineage", { asset, column });
export const browseHref = (under?: string) => href("/browse", { under });
export const diagnosisHref = (asset: string) => href("/diagnosis", { asset });
export const edgeHref = (source: string, target: string) => href("/lineage", { asset: target, source, target });
export const pipelineHref = (fqn: string, namespace?: string | null) => href("/pipelines", { fqn, namespace });
export const runHref = (run: { namespace: string; runId: string }) =>
  href("/runs", { namespace: run.namespace, runId: run.runId });
