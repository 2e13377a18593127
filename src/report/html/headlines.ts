import type { CheckResult } from "../../checks/findings.ts";
import type { Finding } from "../../config/finding.ts";
import type { Capacity } from "../../estimate/capacity/index.ts";
import { poolsOf } from "../../estimate/capacity/node-pools.ts";
import type { Cost } from "../../estimate/cost/index.ts";
import type { Cluster } from "../../model/cluster.ts";
import { formatPath } from "../../util/path.ts";
import { unique } from "../../util/values.ts";
import { span } from "../figures.ts";
import { counted } from "../style.ts";
import { grantsOf } from "./access.ts";
import { type Content, html, type Markup, muted } from "./markup.ts";
import { wholeDollars } from "./tables.ts";

type Headline = [value: Content, caption: string];

/** The four answers that a reviewer wants first, each a link to its section. */
export function headlines(cluster: Cluster, { findings, cost, capacity }: Required<CheckResult>): Markup {
  const links = Object.entries({
    cost: costHeadline(cluster, cost),
    capacity: capacityHeadline(cluster, capacity),
    access: accessHeadline(cluster),
    findings: findingsHeadline(findings),
  }).map(([id, [value, caption]]) => html`<a href="#${id}"><b>${value}</b>${muted(caption)}</a>\n`);
  return html`<nav class="headlines">${links}</nav>`;
}

/** Where pods can run that is neither a group nor a pool. */
function otherCompute({ fargateProfiles = [], config, access }: Cluster): string[] {
  return [
    ...(fargateProfiles.length > 0 ? ["Fargate"] : []),
    ...(config.hybridNodes ? ["Hybrid nodes"] : []),
    ...(access.some(({ type }) => type !== "STANDARD") ? ["Nodes made elsewhere"] : []),
  ];
}

function costHeadline(cluster: Cluster, { monthly, lines }: Cost): Headline {
  const unpriced =
    otherCompute(cluster).length > 0 ||
    poolsOf(cluster).some((pool) => !lines.some(({ path }) => path === formatPath(pool.path)));
  return [wholeDollars(monthly), `a month, before ${unpriced ? "nodes outside groups and " : ""}usage`];
}

function capacityHeadline(cluster: Cluster, { groups, pools, nodes, pods }: Capacity): Headline {
  const others = unique([...pools.map(({ owner }) => owner), ...otherCompute(cluster)]).join(", ");
  if (groups.length === 0) return others ? [others, "no node groups"] : ["No nodes", "a control plane alone"];
  return [
    `${span(nodes)} ${span(nodes) === "1" ? "node" : "nodes"}`,
    `${span(pods)} pods${others && `; also ${others}`}`,
  ];
}

function accessHeadline(cluster: Cluster): Headline {
  const grants = grantsOf(cluster);
  const admins = counted(grants.filter(({ admin }) => admin).length, "admin");
  return [
    counted(grants.length, "principal"),
    `${admins}; ${cluster.controlPlane.publicAccess ? "public" : "private"} API`,
  ];
}

function findingsHeadline(findings: Finding[]): Headline {
  const [worst, other] = ["error", "warning"].flatMap((level) => {
    const count = findings.filter(({ severity }) => severity === level).length;
    return count > 0 ? [{ level, words: counted(count, level) }] : [];
  });
  return [
    worst ? html`<span class="${worst.level}">${worst.words}</span>` : "No findings",
    other ? `and ${other.words}` : "from the offline checks",
  ];
}
