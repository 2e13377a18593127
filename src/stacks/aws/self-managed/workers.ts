import { DEBIAN_IMAGES } from "../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import type { Role } from "../../../model/iam.ts";
import { iamName } from "../../../model/names.ts";
import type { NodeGroup } from "../../../model/nodes.ts";
import type { Text } from "../../../terraform/expression.ts";
import type { Dependency, Stack } from "../../../terraform/stack.ts";
import { nameInArn } from "../../../util/arn.ts";
import { autoScalingGroup } from "../auto-scaling.ts";
import { iamRole, type RoleHandle, trustService } from "../iam.ts";
import { launchTemplate } from "../launch-template.ts";
import type { Vpc } from "../vpc.ts";
import type { Launch } from "./members.ts";
import { workerSettings } from "./settings.ts";
import { userData } from "./user-data.ts";

export interface MachineRole extends RoleHandle {
  profile: Text;
}

export function machineRole(stack: Stack, cluster: SelfManagedCluster, file: string, role: Role): MachineRole {
  const handle = iamRole(stack, cluster, file, role, trustService("ec2"));
  const profile = stack.scope(file, role).resource("aws_iam_instance_profile", role.key, {
    name: role.existingArn ? iamName(cluster, role.name) : role.name,
    role: handle.name,
  });
  return { ...handle, profile: profile.name };
}

export function workerGroup(
  stack: Stack,
  cluster: SelfManagedCluster,
  vpc: Vpc,
  group: NodeGroup,
  { bucket, securityGroup, ...launch }: Launch & { bucket: Text; securityGroup: Text },
): Dependency {
  const { parameter } = DEBIAN_IMAGES[group.instanceTypes[0].arch];
  const template = launchTemplate(stack, cluster, vpc, group, {
    image: group.image ?? group.lockedImage?.id ?? `resolve:ssm:${parameter}`,
    instanceProfile: group.instanceProfile ? nameInArn(group.instanceProfile) : launch.instanceProfile,
    userData: userData(stack, workerSettings(cluster, group, bucket), group.userData),
    keyName: launch.keyName,
    securityGroup,
  });
  return autoScalingGroup(stack, cluster, vpc, group, template, launch.after);
}
