import type { Finding } from "../../config/finding.ts";
import { type Capacity, totalCompute } from "../../estimate/capacity/index.ts";
import { poolsOf } from "../../estimate/capacity/node-pools.ts";
import type { Range } from "../../estimate/capacity/range.ts";
import { type Cost, totalOf } from "../../estimate/cost/index.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { formatPath } from "../../util/path.ts";
import { groupBy } from "../../util/values.ts";
import { computeCells, GROUPS_SHOWN, poolVcpus } from "../capacity.ts";
import { basisOf, billOf, omissionsOf, termsOf } from "../cost.ts";
import { dollars, span } from "../figures.ts";
import { placeOf } from "../findings.ts";
import { type Content, code, html, joined, type Markup, meter, muted, note, section, table } from "./markup.ts";
import { poolTraits, traitsOf } from "./residents.ts";

export function wholeDollars(range: Range): string {
  return span(range, (value) => dollars(value, 0));
}

/** The line of the config is left out, since anything else may stand on it too. */
export function findingsSection(findings: Finding[]): Content {
  const items = [...findings]
    .sort((a, b) => a.severity.localeCompare(b.severity))
    .map(
      (finding) => html`<div class="finding ${finding.severity}">
      <b>${finding.severity}</b> ${muted(joined([code(finding.rule), code(placeOf(finding))]))}
      <p>${withCode(finding.message)}</p><p>${muted(withCode(finding.fix))}</p></div>\n`,
    );
  return findings.length > 0 && section("Findings", items);
}

/** Findings put keys and commands in backticks. */
function withCode(text: string): Content {
  return text.split(/`([^`]+)`/).map((part, index) => (index % 2 === 1 ? code(part) : part));
}

export function costSection(cost: Cost): Markup {
  const amounts = ({ min, max }: Range): string[] => [dollars(min), dollars(max)];
  const rows = billOf(cost.lines).map((line) => [
    line.item,
    muted(termsOf(line)),
    meter(line.monthly.max, cost.monthly.max),
    ...amounts(line.monthly),
  ]);
  const total = ["Total", "", "", ...amounts(cost.monthly)];
  return section(
    "Cost",
    table(["For a month", "Terms", "", "At min", "At max"], rows, { figures: 3, total }),
    note(`${basisOf(cost)} ${omissionsOf(cost)}`),
  );
}

export function capacitySection(cluster: Cluster, capacity: Capacity, { lines }: Cost): Markup {
  const { nodeGroups } = cluster;
  const pools = poolsOf(cluster).map((pool) => {
    const own = lines.filter(({ path }) => path === formatPath(pool.path));
    return [
      html`<b class="whole">${pool.name}</b>`,
      html`${pool.owner} <span class="muted wide">${joined(poolTraits(pool))}</span>`,
      poolVcpus(pool),
      own.length > 0 ? wholeDollars(totalOf(own)) : muted("left out"),
    ];
  });
  if (nodeGroups.length + pools.length === 0)
    return section("Capacity", html`<p class="muted">This config has no node groups.</p>`);
  const figuresOf = (groups: NodeGroup[]): string[] => {
    const [keys, paths] = [groups.map(({ key }) => key), groups.map(({ path }) => formatPath(path))];
    return [
      ...computeCells(totalCompute(capacity.groups.filter(({ name }) => keys.includes(name)))),
      wholeDollars(totalOf(lines.filter(({ path }) => paths.includes(path)))),
    ];
  };
  // In a large cluster, groups of the same machines share a row.
  const alike = groupBy(nodeGroups, (group) =>
    nodeGroups.length > GROUPS_SHOWN ? machinesOf(group, cluster).source : group.key,
  );
  const rows = [...alike.values()].map((groups) => [
    html`<div class="names">${groups.map(({ key }) => html`<b class="whole">${key}</b>`)}</div>`,
    machinesOf(groups[0], cluster),
    ...figuresOf(groups),
  ]);
  const total = rows.length > 1 ? ["Total", "", ...figuresOf(nodeGroups)] : undefined;
  return section(
    "Capacity",
    rows.length > 0 &&
      table(["Node group", "Machines", "Nodes", "vCPUs", "GiB", "Pods", "Month"], rows, { figures: 2, total }),
    pools.length > 0 && table(["Node pool", "Machines", "vCPUs", "Month"], pools, { figures: 2 }),
    rows.length > 0 && note("Ranges go from the groups' min to their max. DaemonSets count towards the pods."),
  );
}

function machinesOf(group: NodeGroup, cluster: Cluster): Markup {
  const traits = joined([...traitsOf(group, cluster), `${group.diskSize} GiB ${group.diskType}`]);
  const taints = group.taints.map(({ key, value, effect }) => code(`${key}${value && `=${value}`}:${effect}`));
  return html`${group.instanceTypes.map(({ name }) => name).join(", ")}
    <span class="muted wide">${joined([traits, ...taints])}</span>`;
}

/** Names and versions alone: values may be confidential. */
export function softwareSection({ addons = [], charts, storageClasses, config }: Cluster): Content {
  const kinds = {
    "Add-ons": addons.map(({ name, version }) => [name, version]),
    Charts: charts.map(({ name, version }) => [name, version]),
    Capabilities: Object.entries(config.capabilities ?? {}).flatMap(([name, on]) => (on ? [[name, "run by AWS"]] : [])),
    "Storage classes": storageClasses.map((each) => [each.name, each.default ? "default" : undefined]),
  };
  const rows = Object.entries(kinds)
    .filter(([, items]) => items.length > 0)
    .map(([kind, items]) => [
      html`<span class="whole">${kind}</span>`,
      html`<div class="names">${items.map(([name, detail]) => html`<span>${name} ${muted(detail)}</span>`)}</div>`,
    ]);
  return rows.length > 0 && section("Software", table(["Kind", "Installed"], rows));
}
