import type { Cluster } from "../../../model/cluster.ts";
import { error, rule, warning } from "../../rule.ts";

export const clusterAutoscaler = rule(
  "cluster-autoscaler",
  "Cluster Autoscaler needs groups whose size is left to it, with instances of one shape.",
  function* ({ config, nodeGroups }: Cluster) {
    if (!config.clusterAutoscaler) return;
    if (nodeGroups.length === 0)
      yield error(
        ["clusterAutoscaler"],
        "Cluster Autoscaler scales node groups, and there are none.",
        "Add one, or turn it off.",
      );
    for (const { path, desired, min, max, managed, instanceTypes } of nodeGroups.filter(
      (group) => group.min < group.max,
    )) {
      const [first] = instanceTypes;
      const odd = instanceTypes.find(
        ({ vcpus, memoryMib, known }) =>
          known && (vcpus !== first.vcpus || Math.abs(memoryMib / first.memoryMib - 1) > 0.15),
      );
      if (managed && desired !== undefined)
        yield warning(
          [...path, "desired"],
          `Each \`up\` would put this group back to ${desired} nodes, whatever the autoscaler had chosen between ${min} and ${max}.`,
          "Remove `desired`.",
        );
      if (odd)
        yield warning(
          [...path, "instanceTypes"],
          `The autoscaler takes every node here for a ${first.name}, and ${odd.name} has another size.`,
          "Use types with the same vCPUs and memory.",
        );
    }
  },
);
