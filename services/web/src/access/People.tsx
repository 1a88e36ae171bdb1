import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { Link } from "wouter";
import { cache, client, type Schema, useRead } from "../api/client";
import { Badge, counted, Failure, Loaded, Table } from "../parts/basics";
import { Ago } from "../parts/time";
import { href } from "../shell/address";
import { AccessPage } from "./AccessPage";

export const People = () => (
  <AccessPage>
    <PeopleTable />
  </AccessPage>
);

function PeopleTable() {
  const [filter, setFilter] = useState("");
  const matches = (person: Schema["Person"]) =>
    [person.name, ...person.groups].some((text) => text.toLowerCase().includes(filter.toLowerCase()));
  const signOut = useMutation({
    mutationFn: ({ id, revokeTokens }: { id: number; revokeTokens: boolean }) =>
      client.POST("/api/v1/people/{person_id}/sign-out", {
        params: { path: { person_id: id }, query: { revokeTokens } },
      }),
    onSuccess: () => cache.invalidateQueries(),
  });
  return (
    <>
      <p className="muted">Groups come from your sign-in provider, and give the role. Change them there.</p>
      <input aria-label="Filter" placeholder="Filter by name or group" onChange={(e) => setFilter(e.target.value)} />
      <Failure error={signOut.error} />
      <Loaded query={useRead("/people")}>
        {(people) => (
          <Table
            heads={["Name", "Role", "Groups", "Last sign-in", "Has", ""]}
            rows={people.filter(matches)}
            empty={people.length ? "Nobody matches." : "Nobody has signed in through a provider."}
          >
            {({ id, ...person }) => (
              <>
                <td>
                  <Link href={href("/audit", { actor: person.name })}>{person.name}</Link>
                </td>
                <td>{person.role ? <Badge>{person.role}</Badge> : <Badge tone="warn">none</Badge>}</td>
                <td>{person.groups.join(", ")}</td>
                <td>
                  <Ago time={person.signedInAt} />
                </td>
                <td>
                  {counted(person.sessions, "session")}, {counted(person.tokens, "token")}{" "}
                  {!person.confirmed && person.tokens > 0 && <Badge tone="warn">paused until they sign in</Badge>}
                </td>
                <td>
                  <div className="inline">
                    {person.sessions > 0 && (
                      <button
                        type="button"
                        className="button"
                        onClick={() => signOut.mutate({ id, revokeTokens: false })}
                      >
                        End sessions
                      </button>
                    )}
                    {person.tokens > 0 && (
                      <button
                        type="button"
                        className="button"
                        onClick={() =>
                          confirm(`Revoke all tokens of ${person.name}, and end their sessions?`) &&
                          signOut.mutate({ id, revokeTokens: true })
                        }
                      >
                        Revoke all
                      </button>
                    )}
                  </div>
                </td>
              </>
            )}
          </Table>
        )}
      </Loaded>
    </>
  );
}
