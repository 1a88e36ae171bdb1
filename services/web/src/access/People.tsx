import { Link } from "wouter";
import { client, type Schema, useRead } from "../api/client";
import { Badge, counted, Loaded } from "../parts/basics";
import { Change, type Plan } from "../parts/Change";
import { Table } from "../parts/Table";
import { TextFilter, useFilterText } from "../parts/TextFilter";
import { Ago } from "../parts/time";
import { href } from "../shell/address";
import { AccessPage } from "./AccessPage";

type Person = Schema["Person"];

export const People = () => (
  <AccessPage>
    <PeopleTable />
  </AccessPage>
);

function PeopleTable() {
  const filter = useFilterText().toLowerCase();
  const matches = (person: Person) =>
    [person.name, ...person.groups].some((text) => text.toLowerCase().includes(filter));
  return (
    <>
      <p className="muted">Groups come from your sign-in provider, and give the role. Change them there.</p>
      <TextFilter label="Filter by name or group" />
      <Loaded query={useRead("/people")}>
        {(people) => (
          <Table
            rows={people.filter(matches)}
            rowKey={(person) => person.id}
            empty={people.length ? "Nobody matches." : "Nobody has signed in through a provider."}
            columns={[
              {
                head: "Name",
                cell: ({ name }) => <Link href={href("/audit", { actor: name })}>{name}</Link>,
                sortBy: (person) => person.name,
              },
              {
                head: "Role",
                cell: ({ role }) => (role ? <Badge>{role}</Badge> : <Badge tone="warn">none</Badge>),
                sortBy: (person) => person.role,
              },
              { head: "Groups", look: "long", cell: (person) => person.groups.join(", ") },
              {
                head: "Last sign-in",
                cell: (person) => <Ago time={person.signedInAt} />,
                sortBy: (person) => person.signedInAt,
              },
              {
                head: "Has",
                cell: ({ sessions, tokens, confirmed }) => (
                  <span>
                    {counted(sessions, "session")}, {counted(tokens, "token")}{" "}
                    {!confirmed && tokens > 0 && <Badge tone="warn">paused until they sign in</Badge>}
                  </span>
                ),
              },
              { head: "Change", hideHead: true, cell: (person) => <SignOut person={person} /> },
            ]}
          />
        )}
      </Loaded>
    </>
  );
}

function SignOut({ person }: { person: Person }) {
  async function plan(revokeTokens: boolean): Promise<Plan> {
    const what = `${counted(person.sessions, "session")}${revokeTokens ? ` and ${counted(person.tokens, "token")}` : ""}`;
    const params = { path: { person_id: person.id }, query: { revokeTokens } };
    return {
      effect: (
        <p>
          This ends {what} of {person.name}. It cannot be undone, but they can sign in again.
        </p>
      ),
      async apply() {
        await client.POST("/api/v1/people/{person_id}/sign-out", { params });
        return { said: `Ended ${what} of ${person.name}.` };
      },
    };
  }
  return (
    <div className="inline">
      {person.sessions > 0 && (
        <Change title="End sessions" verb="End sessions" needs="admin" preview={() => plan(false)} />
      )}
      {person.tokens > 0 && <Change title="Revoke all" verb="Revoke all" needs="admin" preview={() => plan(true)} />}
    </div>
  );
}
