import type { EksCluster } from "../../model/cluster.ts";
import { text } from "../../terraform/expression.ts";
import type { Dependency, Stack } from "../../terraform/stack.ts";
import { groupBy, nonEmpty } from "../../util/values.ts";
import type { EksResource } from "./control-plane.ts";
import { iamRole, trustService } from "./iam.ts";
import type { Vpc } from "./vpc.ts";

export function fargateProfiles(stack: Stack, cluster: EksCluster, vpc: Vpc, eks: EksResource): Dependency[] {
  const source = text`arn:${cluster.partition}:eks:${cluster.region}:${cluster.account ?? "*"}:fargateprofile/${cluster.name}/*`;
  const trust = trustService("eks-fargate-pods", undefined, { ArnLike: { "aws:SourceArn": source } });
  return [...groupBy(cluster.fargateProfiles, ({ role }) => role.key).values()].flatMap((profiles) => {
    const role = iamRole(stack, cluster, "fargate", profiles[0].role, trust);
    return profiles.map((profile) =>
      stack.scope("fargate", profile).resource("aws_eks_fargate_profile", profile.id, {
        cluster_name: eks.name,
        fargate_profile_name: profile.name,
        pod_execution_role_arn: role.arn,
        subnet_ids: vpc.subnetIds(profile.subnets),
        tags: nonEmpty(profile.tags),
        selector: profile.selectors.map(({ namespace, labels }) => ({ namespace, labels: nonEmpty(labels) })),
        depends_on: [...role.policies, ...vpc.egress],
      }),
    );
  });
}
