import type { AwsAuthConfig } from "../../config/access.ts";
import type { EksCluster } from "../../model/cluster.ts";
import { call, Reference, type Value } from "../../terraform/expression.ts";
import type { Stack } from "../../terraform/stack.ts";
import { groupBy } from "../../util/values.ts";
import { awsOutput } from "./aws-outputs.ts";

/** Nodes join by their access entries. Their lines are here because EKS reports a managed group without one as unhealthy. */
export function awsAuth(stack: Stack, cluster: EksCluster): void {
  const settings = cluster.config.awsAuth;
  if (!settings || settings.manage === "none") return;
  const nodes = [...groupBy(cluster.nodeGroups, ({ role }) => role.key).values()].map(([{ key, family, role }]) => ({
    rolearn: role.existingArn
      ? withoutPath(role.existingArn)
      : new Reference(`${awsOutput("node_role_arns").path}[${JSON.stringify(key)}]`),
    username: "system:node:{{EC2PrivateDNSName}}",
    groups: ["system:bootstrappers", "system:nodes", ...(family === "windows" ? ["eks:kube-proxy-windows"] : [])],
  }));
  const lines = (field: string, mappings: AwsAuthConfig["roles"]): Value[] =>
    mappings.map(({ arn, username, groups }) => ({
      [field]: field === "rolearn" ? withoutPath(arn) : arn,
      username: username ?? arn,
      groups,
    }));
  const data = {
    mapRoles: call("yamlencode", [...nodes, ...lines("rolearn", settings.roles)]),
    mapUsers: call("yamlencode", lines("userarn", settings.users)),
  };
  const scope = stack.scope("aws-auth", { label: "aws-auth", path: ["awsAuth"] });
  const metadata = { name: "aws-auth", namespace: "kube-system" };
  // EKS makes the ConfigMap itself for a managed group or a Fargate profile, and then only its data can be ours.
  const madeByEks = cluster.nodeGroups.some(({ managed }) => managed) || cluster.fargateProfiles.length > 0;
  const lifecycle = settings.manage === "create" ? { ignore_changes: ["data"] } : undefined;
  if (madeByEks)
    scope.resource("kubernetes_config_map_v1_data", "aws_auth", { metadata, data, force: true, lifecycle });
  else scope.resource("kubernetes_config_map_v1", "aws_auth", { metadata, data, lifecycle });
}

/** The authenticator compares role ARNs without their paths, so a line with one never matches. */
function withoutPath(arn: string): string {
  return arn.replace(/:role\/.*\//, ":role/");
}
