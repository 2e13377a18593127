import { DEFAULT_FLOW_LOGS, type NetworkConfig } from "../config/network.ts";
import { type Config, isEks } from "../config/schema.ts";
import { ZONES_WITHOUT_EKS } from "../facts/regions.ts";
import { groupBy, unique } from "../util/values.ts";
import { overlaps, piece, prefixLength } from "./cidr.ts";
import type { Inputs } from "./inputs.ts";
import { resolveZones, type Zone, zoneOf } from "./zones.ts";

export type Tier = "private" | "public" | "control-plane" | "pods";

export interface Subnet {
  /** `private_a` for one of ours, and the id for an existing one. */
  key: string;
  tier: Tier;
  /** Set for an existing subnet, whose zone and range are known only from the lock. */
  id?: string;
  zone?: Zone;
  cidr?: string;
  routeTable?: string;
}

export interface Network extends Pick<NetworkConfig, "ipFamily" | "dhcp" | "cni"> {
  owned: boolean;
  vpcId?: string;
  /** The primary range first. */
  cidrs: string[];
  zones: Zone[];
  subnets: Subnet[];
  controlPlaneSubnets: Subnet[];
  /** `existing` where the internet access is not ours. */
  nat: "per-zone" | "single" | "none" | "existing";
  serviceCidr: string;
  flowLogs?: typeof DEFAULT_FLOW_LOGS;
}

type Layout = Pick<Network, "owned" | "vpcId" | "cidrs" | "zones" | "subnets" | "controlPlaneSubnets" | "nat">;

const DEFAULT_CIDR = "10.0.0.0/16";
const SERVICE_CIDRS = ["172.20.0.0/16", "10.100.0.0/16"] as const;

export function usesExistingVpc({ vpcId, subnets, privateSubnets, publicSubnets }: Config["network"]): boolean {
  return Boolean(vpcId ?? subnets ?? privateSubnets ?? publicSubnets);
}

function cniOf(config: Config): Network["cni"] {
  return isEks(config) ? config.network.cni : {};
}

export function resolveNetwork(inputs: Inputs): Network {
  const { ipFamily, dhcp, flowLogs, serviceCidr } = inputs.config.network;
  const layout = usesExistingVpc(inputs.config.network) ? existingLayout(inputs) : newLayout(inputs);
  const primary = layout.cidrs[0] ?? DEFAULT_CIDR;
  return {
    ...layout,
    ipFamily,
    dhcp,
    cni: cniOf(inputs.config),
    // Only the primary range decides, because the service range can never change and secondary ones can.
    serviceCidr: serviceCidr ?? SERVICE_CIDRS[overlaps(primary, SERVICE_CIDRS[0]) ? 1 : 0],
    flowLogs: flowLogs === true ? DEFAULT_FLOW_LOGS : flowLogs || undefined,
  };
}

export function subnetsIn(network: Pick<Network, "subnets">, tier: Tier): Subnet[] {
  return network.subnets.filter((subnet) => subnet.tier === tier);
}

/** The public subnets that have a NAT gateway of ours. */
export function natSubnets(network: Network): Subnet[] {
  return subnetsIn(network, "public").slice(0, { "per-zone": undefined, single: 1, none: 0, existing: 0 }[network.nat]);
}

export function onePerZone(subnets: Subnet[]): Subnet[] {
  return [...groupBy(subnets, (subnet) => subnet.zone?.key ?? subnet.key).values()].map(([first]) => first);
}

/**
 * The range is cut in eight. Six eighths are the private subnets of up to six zones, the seventh is shared by the
 * public ones and the last by the control plane's. Each zone has its own slot in all three, so a new zone moves nothing.
 */
function newLayout(inputs: Inputs): Layout {
  const { cidr = DEFAULT_CIDR, secondaryCidrs, nat = "per-zone" } = inputs.config.network;
  const zones = resolveZones(inputs);
  const eighth = (range: string, index: number): string => piece(range, prefixLength(range) + 3, index);
  const cut = (tier: Tier, within: Zone[], rangeOf: (slot: number) => string): Subnet[] =>
    within.map((zone) => ({ key: `${tier.replace("-", "_")}_${zone.key}`, tier, zone, cidr: rangeOf(zone.slot) }));

  const frozen = inputs.lock.controlPlaneZones;
  const controlPlaneZones = frozen
    ? inputs.lock.zones
        .map((zone, slot) => zoneOf(inputs.config.region, zone, slot))
        .filter(({ id }) => frozen.includes(id ?? ""))
    : zones.filter(hostsEks);
  // Machines of our own go where the nodes do.
  const controlPlaneSubnets = cut("control-plane", isEks(inputs.config) ? controlPlaneZones : [], (slot) =>
    piece(eighth(cidr, 7), 28, slot),
  );
  const podRange = cniOf(inputs.config).customNetworking === true ? secondaryCidrs[0] : undefined;
  const subnets = [
    ...cut("private", zones, (slot) => eighth(cidr, slot)),
    ...cut("public", zones, (slot) => eighth(eighth(cidr, 6), slot)),
    ...controlPlaneSubnets,
    ...(podRange ? cut("pods", zones, (slot) => eighth(podRange, slot)) : []),
  ];
  return { owned: true, cidrs: [cidr, ...secondaryCidrs], zones, subnets, controlPlaneSubnets, nat };
}

/** Every existing subnet that the config names, wherever it does. */
export function namedSubnets(config: Config): string[] {
  const { network, controlPlane, nodeGroups, fargateProfiles = {} } = config;
  const lists = [
    network.subnets,
    network.privateSubnets,
    network.publicSubnets,
    cniOf(config).customNetworking,
    controlPlane.subnets,
    ...[...Object.values(nodeGroups), ...Object.values(fargateProfiles)].map(({ subnets }) => subnets),
  ];
  return unique(lists.flatMap((list) => (Array.isArray(list) ? list : [])));
}

export function existingSubnet({ config: { network, region }, lock }: Inputs, id: string): Subnet {
  const known = lock.vpc?.subnets[id];
  const isPublic = network.publicSubnets?.includes(id) || (!network.privateSubnets?.includes(id) && known?.public);
  const zone = known && zoneOf(region, known.zone, 0);
  return { key: id, id, tier: isPublic ? "public" : "private", zone, cidr: known?.cidr, routeTable: known?.routeTable };
}

function existingLayout(inputs: Inputs): Layout {
  const { network, controlPlane } = inputs.config;
  const { vpc } = inputs.lock;
  const listed = unique([network.subnets, network.privateSubnets, network.publicSubnets].flatMap((list) => list ?? []));
  const general = (listed.length > 0 ? listed : Object.keys(vpc?.subnets ?? {})).map((id) =>
    existingSubnet(inputs, id),
  );
  const { customNetworking } = cniOf(inputs.config);
  const podIds = Array.isArray(customNetworking) ? customNetworking : [];
  const subnets = [...general, ...podIds.map((id): Subnet => ({ ...existingSubnet(inputs, id), tier: "pods" }))];

  const usable = general.filter(({ zone }) => !zone || hostsEks(zone));
  const privateOnes = subnetsIn({ subnets: usable }, "private");
  const frozen = inputs.lock.controlPlaneZones;
  const chosen = (onePerZone(privateOnes).length >= 2 ? privateOnes : usable).filter(
    ({ zone }) => !frozen || frozen.includes(zone?.id ?? ""),
  );
  return {
    owned: false,
    vpcId: network.vpcId && network.vpcId !== "default" ? network.vpcId : vpc?.id,
    cidrs: vpc?.cidrs ?? [],
    zones: onePerZone(general).flatMap(({ zone }) => zone ?? []),
    subnets,
    controlPlaneSubnets: controlPlane.subnets?.map((id) => existingSubnet(inputs, id)) ?? chosen,
    nat: network.nat === "none" ? "none" : "existing",
  };
}

function hostsEks(zone: Zone): boolean {
  return !ZONES_WITHOUT_EKS.includes(zone.id ?? "");
}
