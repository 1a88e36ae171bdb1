// Every view has a line here. Its path is also listed in services/lineway/api/web.py and in the Helm chart's ingress.
import type { ComponentType } from "react";
import { Redirect } from "wouter";
import { Audit } from "../access/Audit";
import { People } from "../access/People";
import { Restrictions } from "../access/Restrictions";
import { Tokens } from "../access/Tokens";
import { Lineage } from "../graph/Lineage";
import { Corrections } from "../mending/Corrections";
import { NamingRules } from "../mending/NamingRules";
import { Browse } from "../pages/Browse";
import { Changes } from "../pages/Changes";
import { Connect } from "../pages/Connect";
import { Diagnosis } from "../pages/Diagnosis";
import { Explain } from "../pages/Explain";
import { Health } from "../pages/Health";
import { Home } from "../pages/Home";
import { Impact } from "../pages/Impact";
import { Pipeline } from "../pages/Pipeline";
import { Pipelines } from "../pages/Pipelines";
import { Run } from "../pages/Run";
import { Unused } from "../pages/Unused";
import { Tags } from "../tags/Tags";
import { Watches } from "../watches/Watches";
import { useParams } from "./address";

/** `menu` is the label of the menu's entry, which is marked while the view is open. Views may share an entry. */
type Page = { path: string; view: ComponentType; menu?: string };

export const PAGES: Page[] = [
  { path: "/", view: Home },
  { path: "/login", view: () => <Redirect to="/" replace /> },
  { path: "/lineage", view: Lineage },
  { path: "/impact", view: Impact },
  { path: "/diagnosis", view: Diagnosis },
  { path: "/browse", view: Browse, menu: "Browse" },
  { path: "/pipelines", view: PipelineOrAll, menu: "Pipelines" },
  { path: "/runs", view: RunByAddress, menu: "Pipelines" },
  { path: "/changes", view: Changes, menu: "Changes" },
  { path: "/explain", view: Explain, menu: "Explain" },
  { path: "/tags", view: Tags, menu: "Tags" },
  { path: "/watches", view: Watches, menu: "Watches" },
  { path: "/unused", view: Unused, menu: "Unused" },
  { path: "/health", view: Health, menu: "Health" },
  { path: "/connect", view: Connect, menu: "Connect" },
  { path: "/settings", view: NamingRules, menu: "Settings" },
  { path: "/corrections", view: Corrections, menu: "Settings" },
  { path: "/tokens", view: Tokens, menu: "Access" },
  { path: "/people", view: People, menu: "Access" },
  { path: "/restrictions", view: Restrictions, menu: "Access" },
  { path: "/audit", view: Audit, menu: "Access" },
];

function PipelineOrAll() {
  const params = useParams();
  const fqn = params.get("fqn");
  return fqn ? <Pipeline key={fqn} fqn={fqn} namespace={params.get("namespace")} /> : <Pipelines />;
}

function RunByAddress() {
  const params = useParams();
  return <Run key={String(params)} namespace={params.get("namespace") ?? ""} runId={params.get("runId") ?? ""} />;
}
