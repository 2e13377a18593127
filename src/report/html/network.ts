import type { IngressRule } from "../../config/control-plane.ts";
import type { Capacity } from "../../estimate/capacity/index.ts";
import type { Cluster } from "../../model/cluster.ts";
import { endpointsOf } from "../../model/endpoints.ts";
import { natSubnets } from "../../model/network.ts";
import { unique } from "../../util/values.ts";
import { DEMAND_BASIS } from "../capacity.ts";
import { span } from "../figures.ts";
import { counted } from "../style.ts";
import { type Content, code, html, joined, type Markup, muted, note, section } from "./markup.ts";
import { zoneGrid } from "./zones.ts";

/** The internet on top, the VPC under it, and between them the ways in and out. */
export function networkSection(cluster: Cluster, capacity: Capacity): Markup {
  const { owned, vpcId, cidrs, serviceCidr, ipFamily, flowLogs, zones, subnets } = cluster.network;
  const name = joined([html`<b>${owned ? "New VPC" : "Existing VPC"}</b>`, vpcId && code(vpcId), ...cidrs.map(code)]);
  const traits = [
    ipFamily === "ipv6" ? "IPv6 pods and Services" : ["Services ", code(serviceCidr)],
    cluster.kind === "self-managed" && ["pods ", code(cluster.controlPlane.podCidr)],
    flowLogs && "flow logs",
  ];
  const below = [endpointsPath(cluster), hybridPath(cluster)].filter(Boolean);
  const notes = [
    capacity.groups.length > 0 && DEMAND_BASIS,
    zones.some(({ assumed }) => assumed) && "The zones are the likely ones, until the lock file names them.",
    !owned &&
      (subnets.length === 0 || subnets.some(({ zone }) => !zone)) &&
      "Run slipway lock to see this VPC's zones and ranges.",
  ];
  return section(
    "Network",
    html`<div class="picture"><div class="box outside"><b>Internet</b></div>
      <div class="paths">${apiPath(cluster)}${machinesPath(cluster)}${gatewayPath(cluster)}</div>
      <div class="vpc"><div class="title"><span>${name}</span>${muted(joined(traits))}</div>
      ${zoneGrid(cluster, capacity)}</div>
      ${below.length > 0 && html`<div class="paths">${below}</div>`}</div>`,
    note(joined(notes, " ")),
  );
}

function wire(direction: "up" | "down" | "up down" | "closed", label: Content): Markup {
  return html`<div class="wire ${direction}"><span>${label}</span></div>`;
}

function box(tone: string, title: string, details: Content[]): Markup {
  return html`<div class="box ${tone}"><b>${title}</b><p class="muted">${joined(details)}</p></div>`;
}

function path(...steps: Markup[]): Markup {
  return html`<div class="path">${steps}</div>\n`;
}

function source(range: string): Markup {
  return range.endsWith("/0") ? html`<b class="error">anywhere</b>` : code(range);
}

function apiPath({ controlPlane, kind }: Cluster): Markup {
  const { publicAccess, ingress, version, secretsKey, logs = [], tier, dns } = controlPlane;
  const rule = ({ from, protocol, port, toPort = port }: IngressRule): Content => [
    source(from),
    protocol === "all"
      ? " (all ports)"
      : (port !== 443 || toPort !== 443 || protocol !== "tcp") &&
        ` (${protocol} ${span({ min: port, max: toPort }, String)})`,
  ];
  return path(
    publicAccess
      ? wire("down", ["in from ", joined(publicAccess.map(source), ", ")])
      : wire("closed", "no public endpoint"),
    box(
      "control-plane",
      "Kubernetes API",
      kind === "self-managed"
        ? [
            `${controlPlane.balancers.join(" and ")} load balancer${controlPlane.balancers.length > 1 ? "s" : ""}`,
            dns && code(dns.name),
          ]
        : [
            `EKS ${version}`,
            tier && tier !== "standard" && `tier ${tier}`,
            secretsKey && "Secrets under a KMS key",
            logs.length > 0 ? counted(logs.length, "log type") : "no logs",
          ],
    ),
    wire("up down", ["private endpoint, for ", joined(["nodes", ...ingress.map(rule)], ", ")]),
  );
}

/** Ports of the machines themselves that the config opens. */
function machinesPath({ controlPlane: { ssh, nodePortAccess = [] }, nodeGroups }: Cluster): Content {
  const sshSources = unique([ssh, ...nodeGroups.map((group) => group.ssh)].flatMap((each) => each?.from ?? []));
  const openings = Object.entries({ SSH: sshSources, "node ports": nodePortAccess })
    .filter(([, sources]) => sources.length > 0)
    .map(([name, sources]) => [`${name} from `, joined(sources.map(source), ", ")]);
  return openings.length > 0 && path(wire("closed", ""), box("nodes", "Open on machines", openings), wire("down", ""));
}

function gatewayPath({ network, nodeGroups }: Cluster): Markup {
  const gateways = natSubnets(network).length;
  const publicNodes = nodeGroups.some(({ publicIp }) => publicIp);
  const ways = [
    gateways > 0 && counted(gateways, "NAT gateway"),
    network.ipFamily === "ipv6" && gateways > 0 && "an egress-only gateway",
    publicNodes && "nodes' public addresses",
  ].filter(Boolean);
  if (!network.owned) {
    const direction = network.nat === "none" && !publicNodes ? "closed" : "up";
    return path(
      wire(direction, direction === "closed" && "no internet access"),
      box("outside", "The VPC's own routes", ["not managed by this config"]),
      wire(direction, joined(ways)),
    );
  }
  const out = ways.length > 0;
  return path(
    out ? wire("up", "out to anywhere") : wire("closed", "no internet access"),
    box("public", "Internet gateway", ["in to the load balancers that workloads ask for"]),
    out ? wire("up", ["from ", joined(ways, " and ")]) : wire("closed", ""),
  );
}

function endpointsPath(cluster: Cluster): Content {
  const services = endpointsOf(cluster);
  return services.length > 0 && path(wire("down", "VPC endpoints"), box("outside", "AWS services", services.map(code)));
}

function hybridPath({ config: { hybridNodes } }: Cluster): Content {
  if (!hybridNodes) return undefined;
  const { nodeCidrs, podCidrs, gateway } = hybridNodes;
  const ranges = (name: string, cidrs: string[]): Content =>
    cidrs.length > 0 && [`${name} `, joined(cidrs.map(code), ", ")];
  return path(
    wire("up down", gateway ? ["through ", code(gateway)] : "over your own link"),
    box("outside", "Hybrid nodes", [ranges("nodes", nodeCidrs), ranges("pods", podCidrs)]),
  );
}
