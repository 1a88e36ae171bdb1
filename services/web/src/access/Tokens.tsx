import { useMutation } from "@tanstack/react-query";
import { cache, client, type Schema, useIsAdmin, useRead } from "../api/client";
import { Badge, Code, Empty, Failure, Loaded, Notice, Section } from "../parts/basics";
import { Change, type Plan } from "../parts/Change";
import { Table } from "../parts/Table";
import { Ago } from "../parts/time";
import { AccessPage } from "./AccessPage";

type Token = Schema["TokenInfo"];
type Scope = Token["scopes"][number];

const SCOPES: Scope[] = ["read", "edit", "ingest", "admin"];
const onSuccess = () => cache.invalidateQueries();
const basics = (form: FormData) => ({ name: String(form.get("name")), scopes: [form.get("scope") as Scope] });

export function Tokens() {
  const rights = useRead("/tokens/self").data;
  const isAdmin = useIsAdmin();
  return (
    <AccessPage forAnyone>
      {rights?.isPerson && <PersonalTokens rights={rights} />}
      {isAdmin && <AllTokens />}
      {!rights?.isPerson && !isAdmin && <Empty>You are signed in with a token. Only an admin can make others.</Empty>}
    </AccessPage>
  );
}

function PersonalTokens({ rights }: { rights: Schema["Rights"] }) {
  const make = (form: FormData) =>
    client.POST("/api/v1/personal-tokens", { body: { ...basics(form), days: Number(form.get("days")) } });
  const revoke = (id: string) =>
    client.DELETE("/api/v1/personal-tokens/{token_id}", { params: { path: { token_id: id } } });
  return (
    <Section title="Your tokens">
      <p className="muted">
        A personal token acts as you, {rights.name}, and loses any right that you lose. <code>lineway login</code> gets
        one for the command line.
      </p>
      {!rights.isToken && <NewToken make={make} scopes={SCOPES.filter((scope) => rights.scopes.includes(scope))} />}
      <Loaded query={useRead("/personal-tokens")}>{(tokens) => <TokenTable tokens={tokens} revoke={revoke} />}</Loaded>
    </Section>
  );
}

function AllTokens() {
  const make = (form: FormData) => {
    const groups = String(form.get("groups")).split(",");
    const days = form.get("days") ? Number(form.get("days")) : null;
    const body = { ...basics(form), days, groups: groups.map((group) => group.trim()).filter(Boolean) };
    return client.POST("/api/v1/tokens", { body });
  };
  const revoke = (id: string) => client.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id: id } } });
  return (
    <Section title="All tokens">
      <p className="muted">A token made here is for a job or a service, and belongs to no person.</p>
      <NewToken make={make} scopes={SCOPES} forService />
      <Loaded query={useRead("/tokens")}>{(tokens) => <TokenTable tokens={tokens} revoke={revoke} />}</Loaded>
    </Section>
  );
}

type NewTokenProps = {
  make: (form: FormData) => Promise<{ data?: Schema["IssuedToken"] }>;
  scopes: Scope[];
  forService?: boolean;
};

function NewToken({ make, scopes, forService }: NewTokenProps) {
  const making = useMutation({ mutationFn: make, onSuccess, gcTime: 0 });
  const issued = making.data?.data;
  return (
    <>
      <form className="form-row" action={(form) => making.mutate(form)}>
        <input name="name" aria-label="Name" placeholder="What it is for" maxLength={200} required />
        {forService && <input name="groups" aria-label="Groups" placeholder="Groups, with commas between" />}
        <label className="field">
          Scope
          <select name="scope">
            {scopes.map((scope) => (
              <option key={scope}>{scope}</option>
            ))}
          </select>
        </label>
        <label className="field">
          Days
          <input
            name="days"
            type="number"
            min={1}
            {...(forService ? { max: 36_500, placeholder: "no end" } : { max: 366, defaultValue: 30, required: true })}
          />
        </label>
        <button type="submit" className="button primary" disabled={making.isPending}>
          Make token
        </button>
      </form>
      <Failure error={making.error} />
      {issued && (
        <>
          <Notice tone="good">Copy the token {issued.name} now. It is shown only this once.</Notice>
          <Code text={issued.token} />
        </>
      )}
    </>
  );
}

const isPast = (time: string | null) => time !== null && Date.parse(time) <= Date.now();
const hasEnded = (token: Token) => isPast(token.revokedAt) || isPast(token.expiresAt);

function TokenTable({ tokens, revoke }: { tokens: Token[]; revoke: (id: string) => Promise<unknown> }) {
  const rows = [...tokens].reverse().sort((a, b) => Number(hasEnded(a)) - Number(hasEnded(b)));
  const planRevoking = async ({ id, name }: Token): Promise<Plan> => ({
    effect: <p>The token {name} stops working at once. This cannot be undone.</p>,
    apply: () => revoke(id).then(() => ({ said: `Revoked the token ${name}.` })),
  });
  return (
    <Table
      rows={rows}
      rowKey={(token) => token.id}
      empty="There are none."
      columns={[
        {
          head: "Name",
          cell: (token) => (
            <span className="name">
              <strong>{token.name}</strong>
              <small>{token.id}</small>
            </span>
          ),
          sortBy: (token) => token.name,
        },
        rows.some((token) => token.person) && {
          head: "Person",
          cell: (token) => token.person,
          sortBy: (token) => token.person,
        },
        {
          head: "Scopes",
          cell: (token) => (
            <span>
              {token.scopes.join(", ")}{" "}
              <span className="muted">{[...(token.namespaces ?? []), ...(token.datasets ?? [])].join(", ")}</span>
            </span>
          ),
        },
        { head: "Groups", cell: (token) => token.groups.join(", ") },
        {
          head: "Made",
          look: "tight",
          cell: (token) => <Ago time={token.createdAt} />,
          sortBy: (token) => token.createdAt,
        },
        { head: "Ends", look: "tight", cell: (token) => <Ending token={token} /> },
        {
          head: "Change",
          hideHead: true,
          look: "tight",
          cell: (token) =>
            !hasEnded(token) && (
              <Change title="Revoke token" verb="Revoke" needs="read" preview={() => planRevoking(token)} />
            ),
        },
      ]}
    />
  );
}

function Ending({ token }: { token: Token }) {
  if (hasEnded(token)) return <Badge>{isPast(token.revokedAt) ? "revoked" : "expired"}</Badge>;
  const time = token.revokedAt ?? token.expiresAt;
  return time ? <Ago time={time} /> : "never";
}
