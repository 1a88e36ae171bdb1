import { useMutation, useQuery } from "@tanstack/react-query";
import { cache, client, type Schema, usePages } from "../api/client";
import { Code, Empty, Failure, Fold, Loaded, Notice } from "../parts/basics";
import { Ago } from "../parts/time";

export function DeadLetters() {
  return (
    <Loaded query={usePages("/dead-letters", { limit: 20 }, { refetchInterval: 15_000 })}>
      {(pages) =>
        pages[0]?.total ? (
          <ul className="card entries">
            {pages
              .flatMap((page) => page.items)
              .map((letter) => (
                <Letter key={letter.id} letter={letter} />
              ))}
          </ul>
        ) : (
          <Empty>No event has failed.</Empty>
        )
      }
    </Loaded>
  );
}

function Letter({ letter }: { letter: Schema["Letter"] }) {
  const request = { params: { path: { id: letter.id } } };
  const onSuccess = () => cache.invalidateQueries();
  const retry = useMutation({ mutationFn: () => client.POST("/api/v1/dead-letters/{id}/retry", request), onSuccess });
  const discard = useMutation({ mutationFn: () => client.DELETE("/api/v1/dead-letters/{id}", request), onSuccess });
  return (
    <li>
      <div className="spread">
        <div>
          <p>{letter.reason}</p>
          <p className="muted">
            In the {letter.stage}, <Ago time={letter.failedAt} /> {letter.origin && `· ${letter.origin}`}
          </p>
        </div>
        <div className="inline">
          <button type="button" className="button" disabled={retry.isPending} onClick={() => retry.mutate()}>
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
      {retry.data?.data?.stored === false && <Notice tone="warn">It failed again.</Notice>}
      <Failure error={retry.error ?? discard.error} />
      <Fold summary="Event">
        <Body id={letter.id} />
      </Fold>
    </li>
  );
}

function Body({ id }: { id: string }) {
  const query = useQuery({
    queryKey: ["dead letter", id],
    queryFn: () => client.GET("/api/v1/dead-letters/{id}", { params: { path: { id } } }),
  });
  return <Loaded query={query}>{({ data }) => <Code text={data?.event ?? ""} />}</Loaded>;
}
