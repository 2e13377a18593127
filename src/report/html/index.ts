import manifest from "../../../package.json" with { type: "json" };
import type { CheckResult } from "../../checks/findings.ts";
import { EKS_VERSIONS } from "../../facts/versions.ts";
import type { Cluster } from "../../model/cluster.ts";
import { accessSection } from "./access.ts";
import { headlines } from "./headlines.ts";
import { html, joined, Markup } from "./markup.ts";
import { networkSection } from "./network.ts";
import { STYLE } from "./style.ts";
import { capacitySection, costSection, findingsSection, softwareSection } from "./tables.ts";

/** One page with no script and no request to anywhere. Its policy would stop both. */
export function reportAsHtml(cluster: Cluster, result: Required<CheckResult>): string {
  const { name, region, account, controlPlane } = cluster;
  const { findings, cost, capacity } = result;
  const eks = controlPlane.type === "eks";
  const support = eks && EKS_VERSIONS[controlPlane.version];
  const facts = [
    `Kubernetes ${controlPlane.version} ${eks ? "on EKS" : "with a self-managed control plane"}`,
    region,
    account && `account ${account}`,
    support && `end of standard support ${support.standardUntil}`,
  ];
  return html`<!doctype html>
    <html lang="en">
    <head>
    <meta charset="utf-8">
    <meta name="generator" content="Slipway">
    <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; img-src data:">
    <meta name="viewport" content="width=device-width, initial-scale=1">
    <link rel="icon" href="data:,">
    <title>Cluster ${name} in ${region}</title>
    <style>${new Markup(STYLE)}</style>
    </head>
    <body>
    <header><h1>${name}</h1><p class="muted">${joined(facts)}</p>${headlines(cluster, result)}</header>
    <main>${[
      findingsSection(findings),
      networkSection(cluster, capacity),
      costSection(cost),
      capacitySection(cluster, capacity, cost),
      accessSection(cluster),
      softwareSection(cluster),
    ]}</main>
    <footer>Drawn by Slipway ${manifest.version} from the config and its lock file, not from a live cluster.</footer>
    </body>
    </html>\n`.source;
}
