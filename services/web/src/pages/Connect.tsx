import { useQuery } from "@tanstack/react-query";
import { KeyRound } from "lucide-react";
import { useState } from "react";
import { Link } from "wouter";
import { client, read, type Schema, useRead } from "../api/client";
import { TextField } from "../mending/fields";
import { Choice, Code, Failure, Loaded, Notice } from "../parts/basics";
import { Change, type Plan } from "../parts/Change";
import { href, runHref, SERVER_URL, update, useParams, useTitle } from "../shell/address";

type Token = Schema["IssuedToken"];

const PLACEHOLDER = "<ingest-token>";
const PRODUCERS = { spark: "Spark", client: "Airflow, dbt or Python", file: "Events in a file" };
const FORMATS = {
  pyspark: "PySpark",
  "spark-submit": "spark-submit",
  properties: "spark-defaults.conf",
  databricks: "Databricks",
  glue: "Glue",
};
// Each key is Spark's version, and Scala's if it is not the usual one.
const VERSIONS = { "4.x": "Spark 4", "3.x": "Spark 3", "3.x_2.13": "Spark 3, Scala 2.13", "2.4": "Spark 2.4" };

export function Connect() {
  useTitle("Connect");
  return (
    <main className="page">
      <h1>Connect a job</h1>
      <JobSetup />
    </main>
  );
}

export function JobSetup() {
  const [token, setToken] = useState<Token>();
  const producer = useParams().get("producer") ?? "spark";
  const secret = token?.token ?? PLACEHOLDER;
  const variables = [
    "OPENLINEAGE__TRANSPORT__TYPE=http",
    `OPENLINEAGE__TRANSPORT__URL=${SERVER_URL}`,
    "OPENLINEAGE__TRANSPORT__AUTH__TYPE=api_key",
    `OPENLINEAGE__TRANSPORT__AUTH__APIKEY='${secret}'`,
  ];
  return (
    <ol className="setup">
      <li>
        <p>Make a token for the job.</p>
        {token ? (
          <Notice tone="good">The token {token.name} is in the settings below. It is shown only on this visit.</Notice>
        ) : (
          <MakeToken onChange={setToken} />
        )}
      </li>
      <li>
        <p>
          Paste these settings{!token && `, with the token in place of ${PLACEHOLDER}`}. If the job runs elsewhere, use
          an address of the gateway that it can reach.
        </p>
        <Choice label="Producer" options={PRODUCERS} value={producer} onChange={(to) => update({ producer: to })} />
        {producer === "spark" && <SparkSettings secret={secret} />}
        {producer === "client" && <Code text={variables.map((each) => `export ${each}`).join("\n")} />}
        {producer === "file" && (
          <Code
            text={`export LINEWAY_URL=${SERVER_URL}\nexport LINEWAY_TOKEN='${secret}'\nlineway send events.jsonl`}
          />
        )}
      </li>
      <li>
        <p>Run the job.</p>
        {token && <Arrival token={token.id} />}
      </li>
    </ol>
  );
}

function MakeToken({ onChange }: { onChange: (token?: Token) => void }) {
  async function preview(form: FormData): Promise<Plan> {
    const name = String(form.get("name")).trim();
    return {
      effect: <p>The token {name} will be able to send events, and to read nothing. It lasts until it is revoked.</p>,
      async apply() {
        const issued = (await client.POST("/api/v1/tokens", { body: { name, scopes: ["ingest"], groups: [] } }))
          .data as Token;
        onChange(issued);
        const revoke = () => client.DELETE("/api/v1/tokens/{token_id}", { params: { path: { token_id: issued.id } } });
        return { said: `Made the token ${name}.`, undo: () => revoke().then(() => onChange()) };
      },
    };
  }
  const fields = <TextField name="name" label="Name" placeholder="What it is for" maxLength={200} />;
  return (
    <Change title="Make a token" verb="Make" needs="admin" className="button primary" fields={fields} preview={preview}>
      <KeyRound aria-hidden />
      Make a token
    </Change>
  );
}

function SparkSettings({ secret }: { secret: string }) {
  const params = useParams();
  const format = params.get("format") ?? "pyspark";
  // Only Python can look at Spark's version before Spark starts, so for any other format the user must say it.
  const detects = format === "pyspark";
  const version = params.get("spark") ?? (detects ? "any" : "");
  const [spark, scala] = version in VERSIONS ? version.split("_") : [];
  const query = { format, url: SERVER_URL, spark, scala: scala as "2.13" | undefined };
  const config = useRead("/spark-config", query, { enabled: detects || !!spark });
  const needsFile = spark === "2.4" && format === "properties";
  const file = useRead("/spark-config", { ...query, format: "openlineage-yml" }, { enabled: needsFile });
  const settings = ({ text }: { text: string }) => <Code text={text.replaceAll(PLACEHOLDER, secret)} />;
  return (
    <>
      <Choice label="Format" options={FORMATS} value={format} onChange={(to) => update({ format: to })} />
      <Choice
        label="Spark version"
        options={detects ? { any: "Spark 3 or 4, detected", ...VERSIONS } : VERSIONS}
        value={version}
        onChange={(to) => update({ spark: to === "any" ? null : to })}
      />
      {detects || spark ? (
        <Loaded query={config}>{settings}</Loaded>
      ) : (
        <Notice>Choose your version of Spark. A listener that was built for another stops the job.</Notice>
      )}
      {needsFile && <p>Save this as openlineage.yml:</p>}
      {needsFile && <Loaded query={file}>{settings}</Loaded>}
    </>
  );
}

function Arrival({ token }: { token: string }) {
  const { data, error } = useQuery({
    ...read("/first-event", { token }),
    // Only recent events are searched, so the answer is kept, and is asked for while the user is in another window.
    enabled: (query) => !query.state.data?.run,
    refetchInterval: 2000,
    refetchIntervalInBackground: true,
  });
  if (data?.run) {
    return (
      <Notice tone="good">
        The first event has arrived. <Link href={runHref(data.run)}>See its run</Link>
      </Notice>
    );
  }
  if (data?.deadLetter) {
    return (
      <Notice tone="bad">
        An event has arrived, but could not be used.{" "}
        <Link href={href("/health", { letter: data.deadLetter })}>See why</Link>
      </Notice>
    );
  }
  return error ? <Failure error={error} /> : <Notice>Waiting for the first event with this token…</Notice>;
}
