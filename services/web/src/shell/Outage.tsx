import { useEffect, useRef } from "react";
import { cache, Unreachable, useRead } from "../api/client";
import { Notice } from "../parts/basics";
import { exactTime } from "../parts/time";

/** Says that the server is away, and reads the whole page again when it is back. */
export function Outage() {
  const { error, dataUpdatedAt } = useRead("/status");
  const away = error instanceof Unreachable;
  const wasAway = useRef(false);
  useEffect(() => {
    if (wasAway.current && !away) cache.invalidateQueries({ predicate: ({ queryKey }) => queryKey[0] !== "/status" });
    wasAway.current = away;
  }, [away]);
  if (!away) return null;
  return (
    <div className="outage">
      <Notice tone="warn">
        Lineway is not answering, so this page may be out of date.
        {dataUpdatedAt > 0 && ` It last answered on ${exactTime(new Date(dataUpdatedAt).toISOString())}.`} The page will
        catch up by itself.
      </Notice>
    </div>
  );
}
