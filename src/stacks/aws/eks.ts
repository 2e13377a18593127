import type { EksCluster } from "../../model/cluster.ts";
import type { Dependency, Stack } from "../../terraform/stack.ts";
import { access } from "./access.ts";
import { addon } from "./addons.ts";
import { controlPlane } from "./control-plane.ts";
import { fargateProfiles } from "./fargate.ts";
import { FEATURES } from "./features/index.ts";
import { identities } from "./identity.ts";
import { nodeGroups } from "./nodes.ts";
import type { Vpc } from "./vpc.ts";

export function eks(stack: Stack, cluster: EksCluster, vpc: Vpc): void {
  const plane = controlPlane(stack, cluster, vpc);
  access(stack, cluster, plane);
  const context = { stack, cluster, vpc, eks: plane, identityRoles: identities(stack, cluster, plane) };
  const addons = (beforeNodes: boolean, after: Dependency[]): Dependency[] =>
    cluster.addons.filter((each) => each.beforeNodes === beforeNodes).map((each) => addon(context, each, after));

  const networking = [...addons(true, []), ...vpc.egress, ...vpc.ipv6Routes];
  const compute = [...nodeGroups(context, networking), ...fargateProfiles(stack, cluster, vpc, plane)];
  addons(false, compute);
  for (const feature of FEATURES) feature(context);
}
