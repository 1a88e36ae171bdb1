import { useRead } from "../api/client";
import { Choice, Code, Loaded, Section } from "../parts/basics";
import { SERVER_URL, update, useParams, useTitle } from "../shell/address";

const FORMATS = {
  pyspark: "PySpark",
  "spark-submit": "spark-submit",
  properties: "spark-defaults.conf",
  databricks: "Databricks",
  glue: "Glue",
};

export function SparkSetup() {
  const format = useParams().get("format") ?? "pyspark";
  const config = useRead("/spark-config", { format, url: SERVER_URL }, { keepPrevious: true });
  return (
    <ol className="setup">
      <li>
        <p>Make a token for the job.</p>
        <Code text="lineway token create spark" />
      </li>
      <li>
        <p>
          Paste these settings, with the token in place of <code>{"<ingest-token>"}</code>. If Spark runs elsewhere, use
          an address of the gateway that its driver can reach.
        </p>
        <Choice label="Format" options={FORMATS} value={format} onChange={(to) => update({ format: to })} />
        <Loaded query={config}>{({ text }) => <Code text={text} />}</Loaded>
      </li>
      <li>
        <p>Run the job.</p>
      </li>
    </ol>
  );
}

export function Connect() {
  useTitle("Connect");
  const variables = [
    "OPENLINEAGE__TRANSPORT__TYPE=http",
    `OPENLINEAGE__TRANSPORT__URL=${SERVER_URL}`,
    "OPENLINEAGE__TRANSPORT__AUTH__TYPE=api_key",
    "OPENLINEAGE__TRANSPORT__AUTH__APIKEY='<ingest-token>'",
  ];
  return (
    <main className="page">
      <h1>Connect a job</h1>
      <Section title="Spark">
        <SparkSetup />
      </Section>
      <Section title="Airflow, dbt and the Python client">
        <Code text={variables.map((each) => `export ${each}`).join("\n")} />
      </Section>
      <Section title="Events in a file">
        <Code text="lineway send events.jsonl" />
      </Section>
    </main>
  );
}
