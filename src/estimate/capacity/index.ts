import { addressCount } from "../../model/cidr.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Subnet, Tier } from "../../model/network.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { groupBy } from "../../util/values.ts";
import { addressDemand, RESERVED_ADDRESSES } from "./addresses.ts";
import { poolsOf } from "./node-pools.ts";
import { type Range, rangeOf, spanOf, sumOf, times } from "./range.ts";

export interface Compute {
  nodes: Range;
  vcpus: Range;
  memoryGib: Range;
  /** The kubelets' limits, added up. DaemonSets count towards them. */
  pods: Range;
}

export interface GroupCapacity extends Compute {
  name: string;
  podsPerNode: number;
}

export interface SubnetCapacity {
  /** Like `private_a`, or an existing subnet's id. */
  name: string;
  tier: Tier;
  zone?: string;
  cidr?: string;
  /** Usable IPv4 addresses. Absent for an existing subnet that the lock does not have yet. */
  addresses?: number;
  /** How many of them the node groups take at their largest, with every node full. */
  needed: number;
}

/** What fits in the node groups and the subnets. */
export interface Capacity extends Compute {
  groups: GroupCapacity[];
  /** Karpenter's and Auto Mode's. Their nodes are in none of the other figures. */
  pools: { name: string; owner: string; maxVcpus?: number }[];
  subnets: SubnetCapacity[];
  /** Addresses for Services. Absent with IPv6, where they do not run out. */
  services?: number;
}

/** The network's subnets, and those that only a node group or a profile names. */
export function allSubnets({ network, nodeGroups, fargateProfiles = [] }: Cluster): Subnet[] {
  const named = [...nodeGroups, ...fargateProfiles].flatMap(({ subnets }) => subnets);
  const all = [...network.subnets, ...network.controlPlaneSubnets, ...named];
  return [...groupBy(all, ({ key }) => key).values()].map(([first]) => first);
}

export function capacityOf(cluster: Cluster): Capacity {
  const { ipFamily, serviceCidr } = cluster.network;
  const groups = cluster.nodeGroups.map(groupCapacity);
  const demand = addressDemand(cluster);
  const subnets = allSubnets(cluster).map(({ key, tier, zone, cidr }) => ({
    name: key,
    tier,
    zone: zone?.name ?? zone?.id,
    cidr,
    addresses: cidr ? Math.max(addressCount(cidr) - RESERVED_ADDRESSES, 0) : undefined,
    needed: demand.get(key) ?? 0,
  }));
  return {
    ...totalCompute(groups),
    groups,
    pools: poolsOf(cluster).map(({ name, owner, maxVcpus }) => ({ name, owner, maxVcpus })),
    subnets,
    services: ipFamily === "ipv4" ? Math.max(addressCount(serviceCidr) - 2, 0) : undefined,
  };
}

export function totalCompute(groups: Compute[]): Compute {
  const total = (measure: keyof Compute): Range => sumOf(groups.map((group) => group[measure]));
  return { nodes: total("nodes"), vcpus: total("vcpus"), memoryGib: total("memoryGib"), pods: total("pods") };
}

function groupCapacity(group: NodeGroup): GroupCapacity {
  const nodes = rangeOf(group);
  // The figures of a type that we do not know are only a stand-in's.
  const each = (figure: "vcpus" | "memoryMib"): Range =>
    spanOf(group.instanceTypes.map((type) => (type.known ? type[figure] : 0)));
  return {
    name: group.key,
    podsPerNode: group.podLimit,
    nodes,
    vcpus: times(nodes, each("vcpus")),
    memoryGib: times(times(nodes, each("memoryMib")), 1 / 1024),
    pods: times(nodes, group.podLimit),
  };
}
