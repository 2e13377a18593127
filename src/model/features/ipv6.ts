import type { EksCluster } from "../cluster.ts";
import { actions, allow, managedPolicy } from "../iam.ts";
import { withAddonRole } from "./amend.ts";

/** AWS's managed policy for the CNI covers only IPv4. */
export function ipv6(cluster: EksCluster): EksCluster {
  if (cluster.network.ipFamily !== "ipv6") return cluster;
  return withAddonRole(cluster, "vpc-cni", ({ policyArns, statements }) => ({
    policyArns: policyArns.filter((arn) => arn !== managedPolicy(cluster, "AmazonEKS_CNI_Policy")),
    statements: [
      allow(
        actions(
          "ec2",
          "AssignIpv6Addresses DescribeInstances DescribeInstanceTypes DescribeNetworkInterfaces DescribeSecurityGroups DescribeSubnets DescribeTags",
        ),
      ),
      allow(["ec2:CreateTags"], `arn:${cluster.partition}:ec2:*:*:network-interface/*`),
      ...statements,
    ],
  }));
}
