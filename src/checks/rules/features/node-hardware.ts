import type { Cluster } from "../../../model/cluster.ts";
import { onePerZone } from "../../../model/network.ts";
import type { NodeGroup } from "../../../model/nodes.ts";
import { error, rule } from "../../rule.ts";

/** Families with a `d` among their attributes have disks, and so do these. */
const HAS_DISKS = /^([a-z]+\d+[a-z]*d[a-z]*|(i|im|is|d|h|f|dl|p|trn|vt)\d[\w-]*|g[5-9][a-z]?|gr6f?|x1e?|[cmr][1-3])\./;

function spansZones({ subnets }: NodeGroup): boolean {
  return onePerZone(subnets.filter(({ zone }) => zone)).length > 1;
}

export const accelerators = rule(
  "accelerators",
  "A group boots one image, so its instance types need the same drivers.",
  function* ({ nodeGroups }: Cluster) {
    for (const { path, instanceTypes, image } of nodeGroups) {
      const [first] = instanceTypes;
      const odd = instanceTypes.find(({ accelerator, known }) => known && accelerator !== first.accelerator);
      const has = (accelerator: string | undefined): string =>
        accelerator ? `${accelerator} devices` : "no accelerator";
      if (odd && !image)
        yield error(
          [...path, "instanceTypes"],
          `${first.name} has ${has(first.accelerator)}, and ${odd.name} has ${has(odd.accelerator)}.`,
          "Split the group.",
        );
    }
  },
);

export const efa = rule(
  "efa",
  "EFA needs Linux, instance types that have it, and one private zone.",
  function* ({ nodeGroups }: Cluster) {
    for (const group of nodeGroups.filter((each) => each.efa)) {
      const { path, instanceTypes, family, publicIp, subnets } = group;
      const lacking = instanceTypes.find(({ efaInterfaces, known }) => known && efaInterfaces === 0);
      if (lacking)
        yield error(
          [...path, "efa"],
          `${lacking.name} has no Elastic Fabric Adapter.`,
          "Use a type that has one, usually the largest of its family.",
        );
      if (family === "windows") yield error([...path, "efa"], "EFA needs Linux.", "Remove it.");
      if (publicIp)
        yield error(
          [...path, "efa"],
          "An instance with several interfaces gets no public address.",
          "Use private subnets.",
        );
      if (spansZones(group))
        yield error(
          [...path, "efa"],
          "EFA traffic and its placement group cannot cross zones.",
          `Add \`zones: [${subnets[0]?.zone?.name}]\`.`,
        );
    }
  },
);

export const reservations = rule(
  "capacity-reservation",
  "A reservation is for one instance type in one zone, and a block needs a managed group.",
  function* ({ nodeGroups }: Cluster) {
    for (const group of nodeGroups) {
      const { path, capacity, capacityReservation: reservation, instanceTypes, managed } = group;
      const at = [...path, "capacityReservation"];
      if (capacity === "capacity-block" && !reservation?.startsWith("cr-"))
        yield error([...path, "capacity"], "A capacity block must be named.", "Add `capacityReservation` with its id.");
      if (capacity === "capacity-block" && !managed)
        yield error(
          [...path, "managed"],
          "Slipway runs capacity blocks only in managed groups.",
          "Remove `managed: false`.",
        );
      if (reservation && capacity === "spot")
        yield error(at, "Spot instances do not use reservations.", "Remove one of the two.");
      if (!reservation?.startsWith("cr-")) continue;
      if (instanceTypes.length > 1) yield error(at, "A reservation is for one instance type.", "List only that type.");
      if (spansZones(group))
        yield error(
          at,
          "A reservation is in one zone, and launches in any other would fail.",
          "Name that zone in `zones`.",
        );
    }
  },
);

export const instanceStore = rule(
  "instance-store",
  "Only Linux on a type with disks of its own has an instance store.",
  function* ({ nodeGroups }: Cluster) {
    for (const { path, family, instanceTypes } of nodeGroups.filter((each) => each.instanceStore)) {
      const lacking = instanceTypes.find(({ name, known }) => known && !HAS_DISKS.test(name));
      if (lacking)
        yield error(
          [...path, "instanceStore"],
          `${lacking.name} has no disks of its own.`,
          "Use a type with a d in its family, such as m6id.",
        );
      if (family === "windows")
        yield error(
          [...path, "instanceStore"],
          "The Windows image cannot move its runtime onto instance disks.",
          "Remove it.",
        );
    }
  },
);

export const featurePlacement = rule(
  "node-feature",
  "Repair and update settings are EKS's, and the hardware settings need Slipway's launch template.",
  function* ({ nodeGroups }: Cluster) {
    for (const group of nodeGroups) {
      for (const key of ["repair", "update"] as const) {
        if (group[key] && !group.managed)
          yield error(
            [...group.path, key],
            `EKS does not ${key} an unmanaged group; \`up\` rolls it one node at a time.`,
            "Remove it, or make the group managed.",
          );
      }
      for (const key of ["efa", "capacityReservation", "instanceStore"] as const) {
        if (group[key] && group.launchTemplate !== true)
          yield error(
            [...group.path, key],
            `${key} goes in Slipway's launch template, which this group does not use.`,
            "Remove `launchTemplate`.",
          );
      }
    }
  },
);
