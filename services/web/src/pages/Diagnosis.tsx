import { Link } from "wouter";
import { type Schema, useRead } from "../api/client";
import { AssetHeading } from "../parts/AssetHeading";
import { AssetSearch } from "../parts/AssetSearch";
import { Facts, Loaded, Notice, Section } from "../parts/basics";
import { AssetLink, isHidden, splitName } from "../parts/names";
import { RunLink } from "../parts/runs";
import { AssetState, describeState } from "../parts/states";
import { Ago, duration, exactTime } from "../parts/time";
import { diagnosisHref, href, lineageHref, useParams, useTitle } from "../shell/address";
import { SetDeadline } from "../watches/SetDeadline";
import { Troubles } from "./Attention";

export function Diagnosis() {
  const asset = useParams().get("asset");
  useTitle(asset ? `Diagnosis of ${splitName(asset).name}` : "Diagnosis");
  if (asset) return <OfAsset key={asset} asset={asset} />;
  return (
    <main className="page">
      <header className="spread">
        <div>
          <h1>What is wrong now</h1>
          <p className="muted">An asset is left out if its trouble only follows from another that is listed.</p>
        </div>
        <AssetSearch label="Diagnose an asset" />
      </header>
      <Troubles limit={1000} empty="Lineway has found no trouble in any asset." />
    </main>
  );
}

function OfAsset({ asset }: { asset: string }) {
  const diagnosis = useRead("/diagnosis", { asset }, { live: true });
  const fqn = diagnosis.data?.asset ?? asset;
  return (
    <main className="page">
      <AssetHeading lead="Diagnosis of" fqn={fqn}>
        <Link className="button" href={lineageHref(fqn)}>
          Lineage
        </Link>
        <Link className="button" href={href("/impact", { asset: fqn })}>
          Impact
        </Link>
        <Link className="button" href={href("/watches", { asset: fqn })}>
          Watch it
        </Link>
        <SetDeadline asset={fqn} />
      </AssetHeading>
      <Loaded query={diagnosis}>
        {({ state, lastWrite, periodSeconds, lateAt, causes, complete }) => (
          <>
            <Verdict state={state} complete={complete} judgesLateness={!!lateAt} />
            <Facts
              of={{
                "Last good write": lastWrite ? <Ago time={lastWrite} /> : "None is known",
                "Usually written": periodSeconds && `every ${duration(periodSeconds)}`,
                "Late from": lateAt && exactTime(lateAt),
              }}
            />
            {causes.length > 0 && (
              <Section title="First causes">
                <ul className="card entries">
                  {causes.map((cause) => (
                    <FirstCause key={`${cause.asset} ${cause.state}`} cause={cause} />
                  ))}
                </ul>
              </Section>
            )}
          </>
        )}
      </Loaded>
    </main>
  );
}

function Verdict({ state, complete, judgesLateness }: { state: string; complete: boolean; judgesLateness: boolean }) {
  const [tone, text] = describeState(state);
  return (
    <Notice tone={state !== "ok" ? tone : complete ? "good" : "warn"}>
      <strong>
        {state === "ok" ? "Lineway knows of nothing wrong here or upstream." : `State: ${text.toLowerCase()}.`}
      </strong>
      {!complete && " Causes may be missing: too much is upstream, or Lineway is not up to date."}
      {state === "ok" && !judgesLateness && " It cannot tell whether the asset is late: it has no rhythm or deadline."}
    </Notice>
  );
}

function FirstCause({ cause }: { cause: Schema["Cause"] }) {
  return (
    <li>
      <div className="spread">
        <AssetLink fqn={cause.asset} />
        <AssetState state={cause.state} />
      </div>
      <p>{cause.reason}</p>
      <Facts
        of={{
          Since: <Ago time={cause.since} />,
          Run: cause.run && <RunLink run={cause.run} />,
          "Gets here through": cause.path.length > 1 && (
            <span className="route">
              {cause.path.map((fqn) =>
                isHidden(fqn) ? (
                  <span key={fqn}>Hidden</span>
                ) : (
                  <Link key={fqn} title={fqn} href={diagnosisHref(fqn)}>
                    {splitName(fqn).name}
                  </Link>
                ),
              )}
            </span>
          ),
        }}
      />
    </li>
  );
}
