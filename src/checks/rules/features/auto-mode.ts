import type { EksCluster } from "../../../model/cluster.ts";
import { autoModeOf } from "../../../model/features/auto-mode.ts";
import { eksRule, error } from "../../rule.ts";

export const autoModeConflicts = eksRule(
  "auto-mode",
  "Auto Mode needs a node pool, and replaces Karpenter and the VPC CNI's settings.",
  function* ({ config, nodeGroups }: EksCluster) {
    const settings = autoModeOf(config);
    if (!settings) return;
    if (config.karpenter)
      yield error(
        ["karpenter"],
        "Auto Mode is Karpenter run by AWS, and the two would fight over the same node pools.",
        "Move the pools to autoMode.nodePools.",
      );
    if (settings.builtInPools.length + Object.keys(settings.nodePools).length === 0) {
      yield error(
        ["autoMode", "builtInPools"],
        "With no node pool at all, Auto Mode can start no node.",
        "Keep a built-in pool, or add one to nodePools.",
      );
    }
    for (const name of Object.keys(settings.nodePools).filter(
      (each) => each === "general-purpose" || each === "system",
    )) {
      yield error(
        ["autoMode", "nodePools", name],
        `${name} is the name of one of AWS's own pools.`,
        "Choose another name.",
      );
    }
    if (nodeGroups.length === 0 && Object.keys(config.network.cni).length > 0) {
      yield error(
        ["network", "cni"],
        "Auto Mode's nodes do not run the VPC CNI add-on, so these settings would do nothing.",
        "Remove them.",
      );
    }
  },
);
