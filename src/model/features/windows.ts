import type { EksCluster } from "../cluster.ts";
import { managedPolicy } from "../iam.ts";
import { withAddonValues, withClusterPolicies } from "./amend.ts";

/** Windows nodes run no CNI pod. A controller in the control plane gives them addresses, on their one interface. */
export function windows(cluster: EksCluster): EksCluster {
  const madeElsewhere = cluster.access.some(({ type }) => type === "EC2_WINDOWS");
  if (!madeElsewhere && !cluster.nodeGroups.some(({ family }) => family === "windows")) return cluster;
  const nodeGroups = cluster.nodeGroups.map((group) => {
    if (group.family !== "windows") return group;
    const { maxPods } = cluster.config.nodeGroups[group.key] ?? {};
    return {
      ...group,
      maxPods,
      podLimit:
        maxPods ?? Math.min(...group.instanceTypes.map(({ addressesPerInterface }) => addressesPerInterface - 1)),
    };
  });
  const withAddresses = withAddonValues({ ...cluster, nodeGroups }, "vpc-cni", { enableWindowsIpam: "true" });
  return withClusterPolicies(withAddresses, [managedPolicy(cluster, "AmazonEKSVPCResourceController")]);
}
