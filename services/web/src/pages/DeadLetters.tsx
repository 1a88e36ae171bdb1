import { useMutation, useQuery } from "@tanstack/react-query";
import { Link } from "wouter";
import { cache, client, hasStatus, type Schema, usePages } from "../api/client";
import { Code, Empty, Failure, Fold, Loaded, Notice } from "../parts/basics";
import { Ago } from "../parts/time";
import { runHref, useParams } from "../shell/address";
import "../styles/runs.css";

type Letter = Schema["Letter"];
type Retry = ReturnType<typeof useRetry>;

const requestFor = (id: string) => ({ params: { path: { id } } });
const refresh = () => cache.invalidateQueries();
const subject = ({ job }: Letter) => (job ? `The event of ${job}` : "The event");

function useRetry() {
  return useMutation({
    mutationFn: async ({ id }: Letter) => (await client.POST("/api/v1/dead-letters/{id}/retry", requestFor(id))).data,
    onSettled: refresh,
  });
}

function useWholeLetter(id: string | null) {
  return useQuery({
    queryKey: ["dead letter", id],
    queryFn: async () => (await client.GET("/api/v1/dead-letters/{id}", requestFor(id ?? ""))).data,
    enabled: id !== null,
  });
}

/** The letter that the address names comes first, however old it is. */
export function DeadLetters() {
  const linkedId = useParams().get("letter");
  const linked = useWholeLetter(linkedId);
  const letters = usePages("/dead-letters", { limit: 20 }, { live: true });
  // A letter leaves the list while it is retried, so the outcome is kept here.
  const retry = useRetry();
  return (
    <>
      <Outcome retry={retry} />
      {hasStatus(linked.error, 404) ? (
        retry.isIdle && <Notice>Dead letter {linkedId} has been retried or discarded.</Notice>
      ) : linked.error ? (
        <Failure error={linked.error} />
      ) : (
        linked.data && (
          <ul className="card entries linked-letter">
            <Entry letter={linked.data} retry={retry} />
          </ul>
        )
      )}
      <Loaded query={letters}>
        {(pages) =>
          pages[0]?.total ? (
            <ul className="card entries">
              {pages
                .flatMap((page) => page.items)
                .filter((letter) => letter.id !== linkedId)
                .map((letter) => (
                  <Entry key={letter.id} letter={letter} retry={retry} />
                ))}
            </ul>
          ) : (
            !retry.isPending && <Empty>No event has failed.</Empty>
          )
        }
      </Loaded>
    </>
  );
}

function Outcome({ retry: { variables: letter, data, error } }: { retry: Retry }) {
  if (!letter || error) return <Failure error={error} />;
  if (!data) return <Notice>{subject(letter)} is being tried again…</Notice>;
  if (data.pending) {
    return <Notice>{subject(letter)} waits for the binder. If it fails again, it will come back to this list.</Notice>;
  }
  if (data.stored) return <Notice tone="good">{subject(letter)} has been processed.</Notice>;
  return (
    <Notice tone="warn">
      {subject(letter)} was retried. It failed again: {data.reason}
    </Notice>
  );
}

function Entry({ letter, retry }: { letter: Letter; retry: Retry }) {
  const { id, job, namespace, runId } = letter;
  const discard = useMutation({
    mutationFn: () => client.DELETE("/api/v1/dead-letters/{id}", requestFor(id)),
    onSuccess: refresh,
  });
  return (
    <li>
      <div className="spread">
        <div>
          <strong>
            {namespace !== null && runId ? (
              <Link href={runHref({ namespace, runId })}>{job}</Link>
            ) : (
              (job ?? "An event that names no job")
            )}
          </strong>{" "}
          {namespace && <span className="muted">in {namespace}</span>}
        </div>
        <div className="inline">
          <button type="button" className="button" disabled={retry.isPending} onClick={() => retry.mutate(letter)}>
            Retry
          </button>
          <button
            type="button"
            className="button"
            onClick={() => confirm("Discard this event? It cannot be brought back.") && discard.mutate()}
          >
            Discard
          </button>
        </div>
      </div>
      <p>{letter.reason}</p>
      <p className="muted">
        In the {letter.stage}, <Ago time={letter.failedAt} /> · {id} {letter.origin && `· ${letter.origin}`}
      </p>
      <Failure error={discard.error} />
      <Fold summary="Event">
        <Body id={id} />
      </Fold>
    </li>
  );
}

function Body({ id }: { id: string }) {
  return <Loaded query={useWholeLetter(id)}>{({ event }) => <Code text={indented(event)} />}</Loaded>;
}

/** Numbers keep their digits, since JavaScript would round a 64-bit id. What is not JSON stays as it is. */
function indented(text: string) {
  const { rawJSON } = JSON as unknown as { rawJSON: (digits?: string) => unknown };
  const exact = (_: string, value: unknown, context?: { source: string }) =>
    typeof value === "number" && !Number.isSafeInteger(value) ? rawJSON(context?.source) : value;
  try {
    return JSON.stringify(JSON.parse(text, exact), null, 2);
  } catch {
    return text;
  }
}
