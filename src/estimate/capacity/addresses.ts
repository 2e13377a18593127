import type { Cluster } from "../../model/cluster.ts";
import { type Network, type Subnet, subnetsIn } from "../../model/network.ts";
import type { Machine } from "../../model/node-image.ts";
import type { NodeGroup } from "../../model/nodes.ts";

/** AWS keeps the first four addresses of a subnet, and the last. */
export const RESERVED_ADDRESSES = 5;
const PREFIX_SIZE = 16;
/** kube-proxy and the CNI use the node's address. */
const HOST_NETWORK_PODS = 2;

/** The IPv4 addresses that a full node holds beside its own: its pods', the CNI's spares and its other interfaces'. */
export function podAddresses(type: Machine, group: NodeGroup, { ipFamily, cni }: Network): number {
  if (ipFamily === "ipv6") return 0;
  if (group.family === "windows" && !cni.prefixDelegation) return type.addressesPerInterface - 1;
  const slots = Math.max(type.addressesPerInterface - 1, 1);
  const pods = Math.max(group.podLimit - HOST_NETWORK_PODS, 0);
  const byAddress = cni.warmIpTarget !== undefined || cni.minimumIpTarget !== undefined;
  const wanted = Math.max(pods + (cni.warmIpTarget ?? 0), cni.minimumIpTarget ?? 0);

  // Each slot of an interface takes one address, or one prefix.
  const prefixes = cni.prefixDelegation && type.hypervisor !== "xen";
  const slotsWanted = prefixes
    ? Math.ceil(wanted / PREFIX_SIZE) + (byAddress ? 0 : (cni.warmPrefixTarget ?? 1))
    : byAddress
      ? wanted
      : (Math.ceil(pods / slots) + (cni.warmEniTarget ?? 1)) * slots;
  const ownInterfaces = cni.customNetworking ? 1 : 0;
  const slotsUsed = Math.min(slotsWanted, (type.interfaces - ownInterfaces) * slots);
  const moreInterfaces = Math.max(Math.ceil(slotsUsed / slots) + ownInterfaces - 1, 0);
  return slotsUsed * (prefixes ? PREFIX_SIZE : 1) + moreInterfaces;
}

/** By subnet key, the addresses taken when every group is at its `max`, spread evenly, with every node full. */
export function addressDemand({ network, nodeGroups, kind }: Cluster): Map<string, number> {
  const demand = new Map<string, number>();
  const take = ({ key }: Subnet, count: number): unknown => demand.set(key, (demand.get(key) ?? 0) + count);
  for (const group of nodeGroups) {
    const nodes = Math.ceil(group.max / group.subnets.length);
    // The pods of a self-managed cluster have a range of their own, outside the VPC.
    const perNode =
      kind === "self-managed" ? 0 : Math.max(...group.instanceTypes.map((type) => podAddresses(type, group, network)));
    for (const subnet of group.subnets) {
      const forPods = subnetsIn(network, "pods").find(({ zone }) => zone?.key === subnet.zone?.key);
      take(subnet, nodes);
      take(forPods ?? subnet, nodes * perNode);
    }
  }
  return demand;
}
