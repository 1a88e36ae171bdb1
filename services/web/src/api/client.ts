import { keepPreviousData, QueryCache, QueryClient, useInfiniteQuery, useQuery } from "@tanstack/react-query";
import createClient from "openapi-fetch";
import { PREFIX } from "../shell/address";
import type { components, paths } from "./schema";

export type Schema = components["schemas"];

type Reads = { [P in keyof paths as P extends `/api/v1${infer Rest}` ? Rest : never]: paths[P]["get"] };
type Query<P extends keyof Reads> = Reads[P] extends { parameters: { query?: infer Q } } ? Q : never;
export type Reply<P extends keyof Reads> = Reads[P] extends {
  responses: { 200: { content: { "application/json": infer R } } };
}
  ? R
  : never;
type Paged = { [P in keyof Reads]: Reply<P> extends { next: string | null } ? P : never }[keyof Reads];

export class ApiError extends Error {
  constructor(
    message: string,
    readonly status: number,
  ) {
    super(message);
  }
}

/** No answer came from Lineway itself, which may be stopped or paused. */
export class Unreachable extends ApiError {
  constructor() {
    super("Lineway cannot be reached", 503);
  }
}

export const hasStatus = (error: unknown, status: number) => error instanceof ApiError && error.status === status;

export const PAGE_KEY = "lineway.page-key";

export const client = createClient<paths>({ baseUrl: PREFIX });
client.use({
  onRequest({ request }) {
    // The server takes this header as proof that a request comes from its own page.
    request.headers.set("X-Requested-With", localStorage.getItem(PAGE_KEY) ?? "lineway");
  },
  async onResponse({ response, schemaPath }) {
    if (response.ok) return;
    if (response.status === 401 && schemaPath !== "/api/v1/tokens/self" && schemaPath !== "/api/v1/session") {
      cache.invalidateQueries({ queryKey: ["/tokens/self"] }); // This brings back the sign-in form
    }
    const problem = await response.json().catch(() => null);
    if (!problem?.message && response.status >= 502) throw new Unreachable(); // A proxy has answered.
    throw new ApiError(problem?.message ?? `The server answered ${response.status}`, response.status);
  },
  onError: () => new Unreachable(),
});

const [LIVE_EVERY, RETRY_EVERY, STATUS_PATIENCE] = [10_000, 3_000, 10_000];

/** A read that found the server away is tried until it is back. */
const refetchEvery =
  (interval: number | false) =>
  ({ state }: { state: { error: Error | null } }) =>
    state.error instanceof Unreachable ? RETRY_EVERY : interval;

export const cache: QueryClient = new QueryClient({
  queryCache: new QueryCache({
    onError(error, { queryKey }) {
      // The frame learns from the status that the server is away.
      if (error instanceof Unreachable && queryKey[0] !== "/status")
        cache.refetchQueries({ queryKey: ["/status"] }, { cancelRefetch: false });
    },
  }),
  defaultOptions: {
    queries: {
      staleTime: 5_000,
      networkMode: "always", // A Lineway on this machine answers while the browser is offline.
      retry: (failures, error) => failures < 2 && hasStatus(error, 503) && !(error instanceof Unreachable),
      refetchInterval: refetchEvery(false),
    },
    mutations: { networkMode: "always" },
  },
});

export async function get<P extends keyof Reads>(path: P, query?: Query<P>, signal?: AbortSignal) {
  const { data } = await client.GET(`/api/v1${path}` as never, { params: { query }, signal } as never);
  return data as unknown as Reply<P>;
}

export const read = <P extends keyof Reads>(path: P, query?: Query<P>) => ({
  queryKey: [path, query],
  queryFn: ({ signal }: { signal: AbortSignal }) =>
    // A paused server never answers. Other reads may be slow for good reason, so only the status has a time limit.
    get(path, query, path === "/status" ? AbortSignal.any([signal, AbortSignal.timeout(STATUS_PATIENCE)]) : signal),
});

/** A `live` read is repeated for as long as its page is open and in view. */
type Options = { enabled?: boolean; live?: boolean; refetchInterval?: number | false; keepPrevious?: boolean };

const queryOptions = ({ enabled, live, refetchInterval }: Options) => ({
  enabled,
  refetchInterval: refetchEvery(refetchInterval || (live ? LIVE_EVERY : false)),
});

export function useRead<P extends keyof Reads>(path: P, query?: Query<P>, { keepPrevious, ...options }: Options = {}) {
  return useQuery({
    ...read(path, query),
    ...queryOptions(options),
    placeholderData: keepPrevious ? keepPreviousData : undefined,
  });
}

/** `data` is the list of the pages loaded so far. */
export function usePages<P extends Paged>(path: P, query: Query<P>, { keepPrevious, ...options }: Options = {}) {
  const cursor = path === "/dead-letters" ? "after" : "cursor";
  return useInfiniteQuery({
    queryKey: [path, query, "pages"],
    queryFn: ({ pageParam, signal }) => get(path, { ...(query as object), [cursor]: pageParam } as Query<P>, signal),
    initialPageParam: undefined as string | undefined,
    getNextPageParam: (page) => (page as { next: string | null }).next,
    select: (data) => data.pages,
    placeholderData: keepPrevious ? keepPreviousData : undefined,
    ...queryOptions(options),
  });
}

export const useIsAdmin = () => useRead("/tokens/self").data?.scopes.includes("admin") ?? false;
