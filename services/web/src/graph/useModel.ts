import { type UseQueryResult, useQueries, useQuery } from "@tanstack/react-query";
import { useMemo } from "react";
import { client, read, type Schema, useRead } from "../api/client";
import { grouped } from "./groups";
import { assetsOf, buildModel, type Model } from "./model";
import { DIRECTIONS, EXPANSION_LIMITS, type View } from "./view";

const WHOLE_PATH = 100;
const MOST_STATES = 5000;

function loaded<T>(results: UseQueryResult<T>[]) {
  return {
    replies: results.map((result) => result.data),
    loading: results.some((result) => result.isLoading),
    error: results.find((result) => result.error)?.error ?? null,
  };
}

function expansionsOf(view: View) {
  return DIRECTIONS.flatMap((direction) =>
    [...Map.groupBy(view.expanded[direction], (fqn) => fqn)].map(([fqn, times]) => {
      const last = times.length >= EXPANSION_LIMITS.length;
      return { fqn, direction, last, limit: EXPANSION_LIMITS.at(last ? -1 : times.length - 1) as number };
    }),
  );
}

/**
 * Fetches the graph around the start, each expansion, the traced column's path and the open cards' columns.
 * There is no model until all have answered, so that a view is laid out once.
 */
export function useModel(view: View) {
  const { selectedNode, selectedEdge, tab, ...drawn } = view;
  const { asset, pipeline, namespace, upstream, downstream, limit, at, past, traced, indirect } = drawn;
  const start = useRead("/graph", { asset, pipeline, namespace, upstream, downstream, limit, at, past });
  const wanted = expansionsOf(view);
  const steps = useQueries({
    queries: wanted.map(({ fqn, direction, limit }) =>
      read("/graph", { asset: fqn, at, past, limit, upstream: 0, downstream: 0, [direction]: 1 }),
    ),
    combine: loaded,
  });
  const tracing = useRead(
    "/graph",
    { ...traced, upstream: WHOLE_PATH, downstream: WHOLE_PATH, limit, at, past, indirect },
    { enabled: traced !== null },
  );
  const details = useQueries({ queries: view.open.map((fqn) => read("/asset", { fqn, at })), combine: loaded });

  const path = tracing.data;
  const loading = steps.loading || tracing.isLoading || details.loading;
  const origin = asset ? start.data?.nodes.find((node) => node.depth === 0)?.fqn : undefined;
  // A change of selection must not make a new model, so this depends on `drawn` and not on `view`.
  const model = useMemo(() => {
    if (!start.data || loading) return undefined;
    const expansions = wanted.flatMap((each, index) => {
      const graph = steps.replies[index];
      return graph ? [{ ...each, graph }] : [];
    });
    const described = details.replies.filter((reply) => reply !== undefined);
    const schemas = new Map(described.map(({ fqn, columns }) => [fqn, columns.map(({ name }) => name)]));
    return grouped(buildModel({ start: start.data, expansions, path, schemas }, view), view, origin);
  }, [start.data, loading, steps.replies, path, details.replies, JSON.stringify(drawn)]);

  return {
    model,
    path,
    /** The start as the server spells it. */
    origin,
    truncated: (start.data?.truncated && !view.onlyPath) || path?.truncated,
    error: start.error ?? tracing.error ?? steps.error ?? details.error,
  };
}

export type Troubles = Map<string, Schema["TroubledAsset"]>;
const byAsset = (assets: Schema["TroubledAsset"][]): Troubles => new Map(assets.map((each) => [each.asset, each]));

/** Asks which of the drawn assets are in trouble. States are known only for the present. */
export function useTroubles(model: Model | undefined, at: string | null) {
  const assets = useMemo(() => model?.cards.flatMap(assetsOf).slice(0, MOST_STATES) ?? [], [model]);
  const query = useQuery({
    queryKey: ["/diagnosis/states", assets],
    queryFn: async ({ signal }) =>
      (await client.POST("/api/v1/diagnosis/states", { body: { assets }, signal })).data?.assets ?? [],
    enabled: assets.length > 0 && !at,
    select: byAsset,
    placeholderData: (previous) => previous,
    refetchInterval: 60_000,
  });
  return at ? {} : { troubles: query.data, error: query.error };
}
