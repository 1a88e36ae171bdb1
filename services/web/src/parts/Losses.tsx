import { useMutation } from "@tanstack/react-query";
import { cache, client, useIsAdmin, useRead } from "../api/client";
import { Failure, Notice } from "./basics";
import { Ago } from "./time";

export const lostEvents = (lost: number) =>
  `Kafka dropped ${lost.toLocaleString()} ${lost === 1 ? "event" : "events"} unread, so lineage may be missing.`;

/** Shows the losses that nobody has acknowledged, and lets an admin acknowledge them. */
export function Losses({ lost }: { lost: number }) {
  const listed = useRead("/losses", undefined, { refetchInterval: 3_000 }).data?.losses ?? [];
  const open = listed.filter((loss) => !loss.acknowledgedAt);
  const newest = open[0];
  const isAdmin = useIsAdmin();
  const acknowledge = useMutation({
    mutationFn: (through: number) => client.POST("/api/v1/losses/acknowledge", { body: { through } }),
    onSuccess: () => cache.invalidateQueries(),
  });
  return (
    <>
      <Notice tone="bad">
        <p>{lostEvents(lost)}</p>
        <ul>
          {open.map((loss) => (
            <li key={loss.id}>
              <Ago time={loss.noticedAt} />: {loss.reason} {!loss.exact && "The count is an estimate."}
            </li>
          ))}
        </ul>
        {isAdmin && newest && (
          <button
            type="button"
            className="button"
            disabled={acknowledge.isPending}
            onClick={() =>
              confirm("Impact will no longer warn that this lineage is missing. Go on?") &&
              acknowledge.mutate(newest.id)
            }
          >
            Acknowledge
          </button>
        )}
        {!isAdmin && <p>An admin can acknowledge this.</p>}
      </Notice>
      <Failure error={acknowledge.error} />
    </>
  );
}
