import { HOURLY } from "../../facts/prices.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { rangeOf, spanOf, times } from "../capacity/range.ts";
import { type Charge, hourly } from "./charge.ts";
import { instanceCharges, SPOT_DISCOUNT, volumeCharges } from "./machines.ts";

/** The size of the image's own system volume. */
const BOTTLEROCKET_SYSTEM_GIB = 2;

export function* nodeCharges({ nodeGroups, storageClasses, access }: Cluster): Iterable<Charge> {
  for (const group of nodeGroups) yield* groupCharges(group);
  if (access.some(({ type }) => type !== "STANDARD")) yield "nodes that are made elsewhere";
  if (storageClasses.length > 0) yield "volumes that workloads claim";
}

function* groupCharges(group: NodeGroup): Iterable<Charge> {
  const { path, instanceTypes, family } = group;
  const fleet = { path, quantity: rangeOf(group) };
  const spot = group.capacity === "spot";
  if (group.capacity === "capacity-block")
    yield `the capacity block of node group ${group.key}, which is paid in advance`;
  else yield* instanceCharges("instances", instanceTypes, fleet, spot ? ", spot" : "");
  if (spot) yield SPOT_DISCOUNT;
  if (group.capacityReservation && group.capacity === "on-demand") yield "reserved capacity that stands unused";
  if (family === "windows") {
    const quantity = times(fleet.quantity, spanOf(instanceTypes.map(({ vcpus }) => vcpus)));
    yield hourly("instances", "Windows licences", { path, quantity, unit: "vCPU", rate: HOURLY.windowsVcpu });
    if (instanceTypes.some(({ name }) => /^t\d/.test(name))) yield "the lower Windows price of burstable instances";
  }
  if (group.publicIp) yield hourly("network", "Public IPv4 addresses", { ...fleet, rate: HOURLY.publicAddress });

  if (typeof group.launchTemplate === "object") {
    yield "the volumes in your own launch templates";
    return;
  }
  const { diskType: type, diskSize: size, diskIops: iops, diskThroughput: throughput } = group;
  yield* volumeCharges({ type, size, iops, throughput }, fleet);
  if (family === "bottlerocket") yield* volumeCharges({ type: "gp3", size: BOTTLEROCKET_SYSTEM_GIB }, fleet);
}
