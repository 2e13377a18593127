import { type Pool, poolsOf } from "../../estimate/capacity/node-pools.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Subnet } from "../../model/network.ts";
import { defaultNodeSubnets, type NodeGroup } from "../../model/nodes.ts";
import { ETCD_CLUSTERS } from "../../model/self-managed/control-plane.ts";
import { zoneMatches } from "../../model/zones.ts";
import { figure, span } from "../figures.ts";

/** Something that runs in subnets. Those of one kind in the same subnets share a box. */
export interface Resident {
  kind: string;
  tone: "nodes" | "control-plane";
  name: string;
  summary: string;
  details: string[];
  subnets: Subnet[];
}

export function residentsOf(cluster: Cluster): Resident[] {
  return [
    ...memberResidents(cluster),
    ...cluster.nodeGroups.map((group) => groupResident(group, cluster)),
    ...poolsOf(cluster).map((pool) => poolResident(pool, cluster)),
    ...fargateResidents(cluster),
  ];
}

export function traitsOf(group: NodeGroup, { kind }: Cluster): string[] {
  const { os, image, capacity, managed, publicIp, ssh, ssm, efa } = group;
  return [
    image ?? (kind === "self-managed" ? "Debian" : os),
    capacity !== "on-demand" && capacity,
    !managed && kind === "eks" && "unmanaged",
    publicIp && "public addresses",
    ssh && `SSH from ${ssh.from.join(", ") || "other nodes"}`,
    efa && "EFA",
    ssm && "Session Manager",
  ].filter((trait) => trait !== false && trait !== undefined);
}

function groupResident(group: NodeGroup, cluster: Cluster): Resident {
  const [first, ...others] = group.instanceTypes.map(({ name }) => name);
  return {
    kind: "Node groups",
    tone: "nodes",
    name: group.key,
    summary: `${span(group)} × ${first}${others.length > 0 ? ` or ${others.length} more` : ""}`,
    details: traitsOf(group, cluster),
    subnets: group.subnets,
  };
}

function memberResidents({ kind, controlPlane }: Cluster): Resident[] {
  if (kind === "eks") return [];
  const { members, instanceType, etcdVolume } = controlPlane;
  return members.map(({ key, subnet }) => ({
    kind: "Control plane",
    tone: "control-plane",
    name: `member ${key}`,
    summary: instanceType.name,
    details: [`etcd on ${ETCD_CLUSTERS.length} × ${etcdVolume.size} GiB`],
    subnets: subnet ? [subnet] : [],
  }));
}

export function poolTraits({ settings }: Pool): string[] {
  if (!settings) return ["built in"];
  const { instanceTypes, categories, capacity } = settings;
  return [instanceTypes?.join(", ") ?? `categories ${categories.join(", ")}`, capacity.join(" or ")];
}

function poolResident(pool: Pool, { network }: Cluster): Resident {
  const { owner, name, settings, maxVcpus } = pool;
  const candidates = settings ? defaultNodeSubnets(network) : network.controlPlaneSubnets;
  return {
    kind: `${owner} pools`,
    tone: "nodes",
    name,
    summary: maxVcpus ? `up to ${figure(maxVcpus)} vCPUs` : "nodes as needed",
    details: poolTraits(pool),
    subnets: candidates.filter(
      ({ zone }) => !zone || (settings?.zones?.some((wanted) => zoneMatches(zone, wanted)) ?? true),
    ),
  };
}

function fargateResidents({ fargateProfiles = [] }: Cluster): Resident[] {
  return fargateProfiles.map(({ name, selectors, subnets }) => ({
    kind: "Fargate profiles",
    tone: "nodes",
    name,
    summary: `pods in ${selectors.map(({ namespace }) => namespace).join(", ")}`,
    details: [],
    subnets,
  }));
}
