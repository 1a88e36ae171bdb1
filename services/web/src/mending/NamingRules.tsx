import { Plus } from "lucide-react";
import { useRead } from "../api/client";
import { Loaded, Section } from "../parts/basics";
import { Change } from "../parts/Change";
import { Table } from "../parts/Table";
import { type EntryChange, NOUNS, planEntries, type Setting } from "./entries";
import { Filtered } from "./Filtered";
import { ServiceField, TextField } from "./fields";
import { SettingsPage } from "./SettingsPage";

/** `key` and `value` each give a label and an example. */
type Wording = { title: string; about: string; key: [string, string]; value?: [string, string] };
type Entry = { key: string; value: string; position: number };

const WORDING: Record<Setting, Wording> = {
  namespaceToServiceMapping: {
    title: "Mappings",
    about: "A mapping puts the datasets of a namespace in a service. The namespace may be a prefix, or hold *.",
    key: ["Namespace", "postgres://db.example.com:5432"],
    value: ["Service", "warehouse"],
  },
  tableAliases: {
    title: "Table aliases",
    about: "An alias replaces the first parts of a table's name with as many others.",
    key: ["Name begins with", "trino.hive"],
    value: ["Replace with", "lake.default"],
  },
  pathRules: {
    title: "Path rules",
    about: "All paths that one rule matches are one asset. The first rule that matches applies.",
    key: ["Pattern", "s3://lake/out/*"],
  },
  pipelineRules: {
    title: "Pipeline rules",
    about: "All pipelines that a pattern matches get one name. Add # and a job namespace to confine a rule to it.",
    key: ["Pattern", "export_2*"],
    value: ["Pipeline name", "export"],
  },
};

export function NamingRules() {
  const settings = useRead("/system/settings/openLineageSettings", undefined, { refetchInterval: 15_000 });
  return (
    <SettingsPage>
      <Loaded query={settings}>
        {({ config_value }) =>
          (Object.keys(WORDING) as Setting[]).map((setting) => {
            const stored = config_value[setting];
            const pairs = Array.isArray(stored) ? stored.map((rule) => [rule, ""]) : Object.entries(stored).sort();
            const entries = pairs.map(([key = "", value = ""], position) => ({ key, value, position }));
            return <Entries key={setting} setting={setting} entries={entries} />;
          })
        }
      </Loaded>
    </SettingsPage>
  );
}

function Entries({ setting, entries }: { setting: Setting; entries: Entry[] }) {
  const { title, about, key, value } = WORDING[setting];
  const buttons = (entry: Entry) => (
    <div className="inline row-buttons">
      <Edit setting={setting} entry={entry} />
      <Change
        title={`Remove ${NOUNS[setting]}`}
        verb="Remove"
        needs="admin"
        preview={() => planEntries([removal(setting, entry)])}
      />
    </div>
  );
  return (
    <Section title={title} aside={<Edit setting={setting} />}>
      <p className="muted">{about}</p>
      <Filtered label={`Filter ${title.toLowerCase()}`} rows={entries} textOf={(entry) => [entry.key, entry.value]}>
        {(rows, partial) => (
          <Table
            rows={rows}
            rowKey={(entry) => entry.key}
            partial={partial}
            empty="There are none."
            columns={[
              { head: key[0], look: "long", cell: (entry) => <code>{entry.key}</code> },
              value && { head: value[0], look: "long", cell: (entry) => <code>{entry.value}</code> },
              { head: "Change", hideHead: true, look: "tight", cell: buttons },
            ]}
          />
        )}
      </Filtered>
    </Section>
  );
}

const removal = (setting: Setting, { key, value }: Entry): EntryChange => ({
  setting,
  key,
  before: value,
  after: null,
});

/** Without `entry`, it adds one. */
function Edit({ setting, entry }: { setting: Setting; entry?: Entry }) {
  const { key, value } = WORDING[setting];
  const title = `${entry ? "Edit" : "Add"} ${NOUNS[setting]}`;
  const ValueField = setting === "namespaceToServiceMapping" ? ServiceField : TextField;
  const fields = (
    <>
      <TextField name="key" label={key[0]} placeholder={key[1]} defaultValue={entry?.key} />
      {value && <ValueField name="value" label={value[0]} placeholder={value[1]} defaultValue={entry?.value} />}
    </>
  );
  function preview(form: FormData) {
    const wanted = { setting, key: String(form.get("key")), after: String(form.get("value") ?? "") };
    if (entry?.key === wanted.key) return planEntries([{ ...wanted, before: entry.value }]);
    const added = { ...wanted, before: null, position: setting === "pathRules" ? entry?.position : undefined };
    return planEntries(entry ? [removal(setting, entry), added] : [added]);
  }
  return (
    <Change title={title} verb={entry ? "Save" : "Add"} needs="admin" fields={fields} preview={preview}>
      {!entry && <Plus aria-hidden />}
      {entry ? "Edit" : title}
    </Change>
  );
}
