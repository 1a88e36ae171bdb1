import { type UseQueryResult, useQueries } from "@tanstack/react-query";
import { useMemo } from "react";
import { read, useRead } from "../api/client";
import { buildModel } from "./model";
import type { View } from "./view";

const EDGES_PER_EXPANSION = 100;
const WHOLE_PATH = 100;

function loaded<T>(results: UseQueryResult<T>[]) {
  return {
    replies: results.flatMap((result) => (result.data ? [result.data] : [])),
    error: results.find((result) => result.error)?.error ?? null,
  };
}

/** Fetches the graph around the start, each expansion, the traced column's path and the open cards' columns. */
export function useModel(view: View) {
  const { asset, pipeline, namespace, upstream, downstream, limit, at, past, traced, indirect } = view;
  const start = useRead(
    "/graph",
    { asset, pipeline, namespace, upstream, downstream, limit, at, past },
    { keepPrevious: true },
  );
  const step = { at, past, limit: EDGES_PER_EXPANSION, upstream: 0, downstream: 0 };
  const expansions = useQueries({
    queries: Object.entries(view.expanded).flatMap(([direction, assets]) =>
      assets.map((asset) => read("/graph", { ...step, asset, [direction]: 1 })),
    ),
    combine: loaded,
  });
  const tracing = useRead(
    "/graph",
    { ...traced, upstream: WHOLE_PATH, downstream: WHOLE_PATH, limit, at, past, indirect },
    { enabled: traced !== null },
  );
  const details = useQueries({ queries: view.open.map((fqn) => read("/asset", { fqn })), combine: loaded });

  const path = tracing.data;
  const model = useMemo(() => {
    const schemas = new Map(details.replies.map(({ fqn, columns }) => [fqn, columns.map(({ name }) => name)]));
    return start.data && buildModel([start.data, ...expansions.replies], path, schemas);
  }, [start.data, expansions.replies, path, details.replies]);

  return {
    model,
    path,
    /** The start as the server spells it. */
    origin: asset ? start.data?.nodes.find((node) => node.depth === 0)?.fqn : undefined,
    settled: !start.isPlaceholderData && !tracing.isLoading,
    truncated: start.data?.truncated || path?.truncated,
    error: start.error ?? tracing.error ?? expansions.error ?? details.error,
  };
}
