import { podAddresses, RESERVED_ADDRESSES } from "../../estimate/capacity/addresses.ts";
import { addressCount } from "../../model/cidr.ts";
import { type Network, type Subnet, subnetsIn } from "../../model/network.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { groupBy, sum } from "../../util/values.ts";
import { listed } from "../common.ts";
import { eksRule, error, warning } from "../rule.ts";

/** The two pods on the host's network and one more, which makes the CNI take its spares. */
const FEWEST_PODS = 3;

/** The addresses that one node takes where its pods are, with this many pods. */
export function addressesPerNode(group: NodeGroup, network: Network, podLimit: number = FEWEST_PODS): number {
  const forPods = Math.max(...group.instanceTypes.map((type) => podAddresses(type, { ...group, podLimit }, network)));
  return forPods + (network.cni.customNetworking ? 0 : 1);
}

/** Where a group's pods get their addresses. */
export function podSubnetsOf({ subnets }: NodeGroup, network: Network): Subnet[] {
  const own = subnetsIn(network, "pods").filter((pods) => subnets.some(({ zone }) => zone?.key === pods.zone?.key));
  return own.length > 0 ? own : subnets;
}

/** Each set of subnets that a group uses, with all the groups that have no others to turn to. */
export function addressPools(
  groups: NodeGroup[],
  network: Network,
): { subnets: Subnet[]; groups: [NodeGroup, ...NodeGroup[]] }[] {
  const keysOf = (group: NodeGroup): string[] => podSubnetsOf(group, network).map(({ key }) => key);
  return [...groupBy(groups, (group) => keysOf(group).join()).values()].map(([first]) => ({
    subnets: podSubnetsOf(first, network),
    groups: [
      first,
      ...groups.filter((other) => other !== first && keysOf(other).every((key) => keysOf(first).includes(key))),
    ],
  }));
}

export const subnetCapacity = eksRule(
  "subnet-capacity",
  "The subnets must hold every group's first nodes and one more for an update. Too few addresses for `max` full nodes is a warning.",
  function* ({ nodeGroups, network }) {
    for (const { subnets, groups } of addressPools(nodeGroups, network)) {
      if (subnets.length === 0 || subnets.some(({ cidr }) => !cidr)) continue;
      const usable = sum(subnets.map(({ cidr = "" }) => Math.max(0, addressCount(cidr) - RESERVED_ADDRESSES)));
      const idle = groups.map((group) => addressesPerNode(group, network));
      const least = sum(groups.map(({ initialSize }, index) => initialSize * (idle[index] ?? 0))) + Math.max(...idle);
      const most = sum(groups.map((group) => group.max * addressesPerNode(group, network, group.podLimit)));
      const have = `${listed(subnets.map(({ cidr = "" }) => cidr))} ${subnets.length > 1 ? "have" : "has"} ${usable} addresses`;
      const fix = "Use a larger range, or give pods their own with `network.cni.customNetworking`.";
      if (least > usable)
        yield error([...groups[0].path, "min"], `${have}, and the nodes there take ${least} even when idle.`, fix);
      else if (most > usable)
        yield warning([...groups[0].path, "max"], `${have}, and at their max the nodes there could take ${most}.`, fix);
    }
  },
);
