import type { Cluster, EksCluster } from "../../../model/cluster.ts";
import { runsOnFargate } from "../../../model/fargate.ts";
import { fixedGroups, karpenterOf } from "../../../model/features/karpenter.ts";
import { eksRule, error, rule, warning } from "../../rule.ts";

export const karpenterNeedsAHome = eksRule(
  "karpenter-capacity",
  "Karpenter and CoreDNS need nodes that Karpenter did not start.",
  function* (cluster: EksCluster) {
    if (
      !karpenterOf(cluster.config) ||
      fixedGroups(cluster).length > 0 ||
      runsOnFargate(cluster.fargateProfiles, "kube-system")
    )
      return;
    yield error(
      ["karpenter"],
      "Karpenter cannot run on its own nodes, and there are no others that it could run on.",
      "Add a small untainted Linux node group with `min: 2`, or a Fargate profile for kube-system.",
    );
  },
);

export const karpenterSettings = rule(
  "karpenter",
  "Karpenter's pools name classes that exist, and no other autoscaler competes with it.",
  function* ({ config }: Cluster) {
    const settings = karpenterOf(config);
    if (!settings) return;
    const classes = ["default", ...Object.keys(settings.nodeClasses)];
    for (const [name, { nodeClass }] of Object.entries(settings.nodePools)) {
      if (!classes.includes(nodeClass))
        yield error(
          ["karpenter", "nodePools", name, "nodeClass"],
          `There is no node class ${nodeClass}.`,
          `Use ${classes.join(" or ")}, or add it to nodeClasses.`,
        );
    }
    if (config.clusterAutoscaler)
      yield warning(
        ["clusterAutoscaler"],
        "Karpenter and Cluster Autoscaler will both add nodes for the same pending pod.",
        "Keep one, once you have moved over.",
      );
  },
);
