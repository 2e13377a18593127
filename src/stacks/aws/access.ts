import { accessPolicyKey } from "../../model/access.ts";
import type { EksCluster } from "../../model/cluster.ts";
import type { Statement } from "../../model/iam.ts";
import type { NodeRole } from "../../model/nodes.ts";
import type { Dependency, Stack } from "../../terraform/stack.ts";
import type { EksResource } from "./control-plane.ts";
import { iamRole, type RoleHandle, trustService } from "./iam.ts";

export function access(stack: Stack, cluster: EksCluster, eks: EksResource): void {
  for (const { key, principal, type, username, groups, policies, ...subject } of cluster.access) {
    const scope = stack.scope("access", subject);
    const entry = scope.resource("aws_eks_access_entry", key, {
      cluster_name: eks.name,
      principal_arn: principal,
      type,
      user_name: username,
      // Always written, since leaving it out would keep a group that the config has dropped.
      kubernetes_groups: type === "STANDARD" ? groups : undefined,
    });
    for (const policy of policies) {
      const { arn, namespaces } = policy;
      scope.resource("aws_eks_access_policy_association", accessPolicyKey({ key }, policy), {
        cluster_name: eks.name,
        principal_arn: entry.principal_arn,
        policy_arn: arn,
        access_scope: { type: namespaces ? "namespace" : "cluster", namespaces },
        // Deleting an entry drops its policies, so a new entry needs them again.
        lifecycle: { replace_triggered_by: [entry.access_entry_arn] },
      });
    }
  }
}

export interface AdmittedRole extends RoleHandle {
  /** Its policies and its access entry: all that a node with this role needs in order to join. */
  ready: Dependency[];
}

/** Declares a role for nodes together with the entry that lets them in. */
export function admittedRole(
  stack: Stack,
  cluster: EksCluster,
  eks: EksResource,
  role: Omit<NodeRole, "entryType"> & { entryType: string },
  file = "nodes",
  trust: Statement | Statement[] = trustService("ec2"),
): AdmittedRole {
  const handle = iamRole(stack, cluster, file, role, trust);
  const listed = cluster.access.find(({ principal }) => principal === role.existingArn);
  const entry = listed
    ? { address: `aws_eks_access_entry.${listed.key}` }
    : stack.scope(file, role).resource("aws_eks_access_entry", role.key, {
        cluster_name: eks.name,
        principal_arn: handle.arn,
        type: role.entryType,
        // An entry is bound to the role's id, and silently stops working if the role is made again.
        lifecycle: handle.resource && { replace_triggered_by: [handle.resource.unique_id] },
      });
  return { ...handle, ready: [...handle.policies, entry] };
}
