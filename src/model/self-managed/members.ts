import type { Inputs } from "../inputs.ts";
import { existingSubnet, type Network, onePerZone, type Subnet, subnetsIn } from "../network.ts";
import { memberGroupName } from "./names.ts";

/** One place in the control plane. Its address, its volumes and its membership of etcd outlive the machines that fill it. */
export interface Member {
  /** Its zone's letter, with a number from the zone's second member on. */
  key: string;
  /** Its Auto Scaling group. */
  name: string;
  /** Unknown in an existing VPC until the config or the lock lists the subnets. */
  subnet?: Subnet;
}

/** Members go round the zones, and stay in those that the lock holds whatever zones are added later. */
export function resolveMembers(inputs: Inputs, network: Network, tier: Subnet["tier"], count: number): Member[] {
  const { config, lock } = inputs;
  const candidates = config.controlPlane.subnets?.map((id) => existingSubnet(inputs, id)) ?? subnetsIn(network, tier);
  const keyOf = (subnet?: Subnet): string => subnet?.zone?.key ?? subnet?.key ?? "member";
  const everywhere = onePerZone(candidates);
  const frozen = everywhere.filter(({ zone }) => lock.controlPlaneZones?.includes(zone?.id ?? ""));
  const subnets = (frozen.length > 0 ? frozen : everywhere).sort((a, b) => (keyOf(a) < keyOf(b) ? -1 : 1));
  const places = Math.max(subnets.length, 1);
  return Array.from({ length: count }, (_, index) => {
    const subnet = subnets[index % places];
    const round = Math.floor(index / places);
    const key = round === 0 ? keyOf(subnet) : `${keyOf(subnet)}-${round + 1}`;
    return { key, name: memberGroupName(config.name, key), subnet };
  });
}
