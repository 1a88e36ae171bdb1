import { client, type Schema, useRead } from "../api/client";
import { Badge, CopyButton, counted, Loaded, Section } from "../parts/basics";
import { Change, Field, type Plan } from "../parts/Change";
import { Table } from "../parts/Table";

type Channel = Schema["Channel"];

const named = (name: string) => ({ params: { path: { name } } });
const removeChannel = (name: string) => client.DELETE("/api/v1/channels/{name}", named(name));

export function Channels({ watches }: { watches: Schema["Watch"][] }) {
  const watchCount = ({ name }: Channel) => watches.filter((watch) => watch.channel === name).length;
  return (
    <Section title="Channels" aside={<AddChannel />}>
      <Loaded query={useRead("/channels", undefined, { live: true })}>
        {(channels) => (
          <Table
            rows={channels}
            rowKey={(channel) => channel.name}
            empty="There is no channel yet. One can be a webhook, Slack, Teams, e-mail or PagerDuty."
            columns={[
              { head: "Channel", look: "long", cell: (channel) => <strong>{channel.name}</strong> },
              { head: "Kind", cell: (channel) => channel.kind },
              { head: "Groups", look: "long", cell: (channel) => channel.groups.join(", ") },
              { head: "Messages", look: "long", cell: (channel) => <Deliveries {...channel} /> },
              {
                head: "Change",
                hideHead: true,
                look: "tight",
                cell: (channel) => (
                  <span className="form-row">
                    <TryChannel {...channel} />
                    <RemoveChannel {...channel} watchCount={watchCount(channel)} />
                  </span>
                ),
              },
            ]}
          />
        )}
      </Loaded>
    </Section>
  );
}

function Deliveries({ waiting, givenUp, error }: Channel) {
  if (!waiting && !givenUp) return <span className="muted">None waiting</span>;
  return (
    <>
      <span className="inline">
        {waiting > 0 && <Badge tone={error ? "warn" : "info"}>{waiting.toLocaleString()} waiting</Badge>}
        {givenUp > 0 && <Badge tone="bad">{givenUp.toLocaleString()} given up</Badge>}
      </span>
      {error && <p className="error-text">{error}</p>}
    </>
  );
}

async function planChannel(form: FormData): Promise<Plan> {
  const [name = "", url = "", listed = ""] = ["name", "url", "groups"].map((key) => String(form.get(key)).trim());
  const body = { name, url, groups: listed.split(",").flatMap((group) => group.trim() || []), replace: false };
  const add = (dryRun: boolean) => client.POST("/api/v1/channels", { body, params: { query: { dryRun } } });
  const { data: planned } = await add(true);
  const hiding = body.groups.length ? `what ${body.groups.join(", ")} may not see` : "all that is restricted";
  return {
    effect: (
      <p>
        {name} will be a channel of the kind {planned?.kind}. Its messages will hide {hiding}. Its URL is never shown
        again.
      </p>
    ),
    async apply() {
      const secret = (await add(false)).data?.secret;
      const said = (
        <>
          Added the channel {name}.
          {secret && (
            <>
              {" "}
              Keep its signing secret, which is shown only now: <code>{secret}</code>
              <CopyButton text={secret} />
            </>
          )}
        </>
      );
      return { said, undo: () => removeChannel(name) };
    },
  };
}

function AddChannel() {
  const fields = (
    <>
      <Field label="Name">
        <input name="name" placeholder="oncall" autoComplete="off" required />
      </Field>
      <Field label="URL">
        <input
          name="url"
          placeholder="https://…, slack://…, mailtos://…"
          autoComplete="off"
          spellCheck={false}
          required
        />
      </Field>
      <Field label="Groups whose restricted assets it may name (optional)">
        <input name="groups" placeholder="hr, audit" autoComplete="off" />
      </Field>
    </>
  );
  return (
    <Change title="Add a channel" verb="Add" needs="admin" fields={fields} preview={planChannel}>
      Add a channel
    </Change>
  );
}

function TryChannel({ name }: Channel) {
  async function apply() {
    await client.POST("/api/v1/channels/{name}/test", named(name));
    return { said: `Queued a test message for ${name}. Its row shows any failure.` };
  }
  const effect = (
    <p>{name} will get a test message, and any that have failed will be tried again. None can be recalled.</p>
  );
  return (
    <Change title={`Test ${name}`} verb="Send" needs="admin" preview={async () => ({ effect, apply })}>
      Test
    </Change>
  );
}

function RemoveChannel({ name, waiting, watchCount }: Channel & { watchCount: number }) {
  async function apply() {
    await removeChannel(name);
    return { said: `Removed the channel ${name}.` };
  }
  const effect = (
    <p>
      {watchCount === 1 ? "1 watch" : `${watchCount.toLocaleString()} watches`} and{" "}
      {counted(waiting, "waiting message")} will go with it. This cannot be undone, because its URL is never shown.
    </p>
  );
  return <Change title={`Remove ${name}`} verb="Remove" needs="admin" preview={async () => ({ effect, apply })} />;
}
