import { dnsSuffixOf } from "../../facts/regions.ts";
import type { EksCluster } from "../../model/cluster.ts";
import { autoModeOf, autoNodeRole } from "../../model/features/auto-mode.ts";
import { actions, allow } from "../../model/iam.ts";
import { identifier, logGroupName } from "../../model/names.ts";
import { jsonencode, Reference, type Text, text } from "../../terraform/expression.ts";
import type { Dependency, Resource, Stack } from "../../terraform/stack.ts";
import { nonEmpty } from "../../util/values.ts";
import { iamRole, policyDocument, type RoleHandle, trustService } from "./iam.ts";
import { ingressRules } from "./security-groups.ts";
import { nameTag, type Vpc } from "./vpc.ts";

export type EksResource = Resource<"aws_eks_cluster">;
const FILE = "control-plane";

/** The group that EKS makes for the cluster. It is open between its members, and is the only one tagged for the cluster. */
export function sharedSecurityGroup(eks: EksResource): Text {
  return eks.vpc_config.at(0, "cluster_security_group_id");
}

export function controlPlane(stack: Stack, cluster: EksCluster, vpc: Vpc): EksResource {
  const { controlPlane: plane, network } = cluster;
  const key = secretsKey(stack, cluster);
  const statements = [
    ...plane.role.statements,
    ...(key ? [allow(actions("kms", "Encrypt Decrypt DescribeKey ListGrants"), key)] : []),
  ];
  const role = iamRole(
    stack,
    cluster,
    FILE,
    { ...plane.role, statements },
    trustService("eks", ["sts:AssumeRole", "sts:TagSession"]),
  );
  const apiGroup = apiSecurityGroup(stack, cluster, vpc);
  // It must come first, or EKS makes it with no retention and ours then clashes.
  const logs =
    nonEmpty(plane.logs) &&
    stack
      .scope(FILE, { label: "control plane logs", path: ["controlPlane", "logs"] })
      .resource("aws_cloudwatch_log_group", "control_plane", {
        name: logGroupName(cluster.name),
        retention_in_days: plane.logRetentionDays,
        kms_key_id:
          plane.logKey ?? (typeof plane.secretsKey === "object" && !plane.secretsKey.policy ? key : undefined),
      });

  const auto = autoMode(stack, cluster, vpc);
  const { tier, zonalShift } = plane;
  const hybrid = cluster.config.hybridNodes;

  const eks = stack
    .scope(FILE, { label: "control plane", path: ["controlPlane"] })
    .resource("aws_eks_cluster", "main", {
      name: cluster.name,
      version: plane.version,
      role_arn: role.arn,
      enabled_cluster_log_types: plane.logs,
      deletion_protection: plane.deletionProtection,
      bootstrap_self_managed_addons: false,
      access_config: {
        authentication_mode: plane.authenticationMode,
        bootstrap_cluster_creator_admin_permissions: false,
      },
      vpc_config: {
        subnet_ids: vpc.subnetIds(network.controlPlaneSubnets),
        security_group_ids: nonEmpty([...(apiGroup ? [apiGroup] : []), ...plane.securityGroups]),
        endpoint_private_access: true,
        endpoint_public_access: plane.publicAccess !== false,
        public_access_cidrs: plane.publicAccess || undefined,
      },
      kubernetes_network_config: {
        ip_family: network.ipFamily,
        service_ipv4_cidr: network.ipFamily === "ipv4" ? network.serviceCidr : undefined,
        elastic_load_balancing: auto?.state,
      },
      compute_config: auto && { ...auto.state, ...auto.pools },
      storage_config: auto && { block_storage: auto.state },
      remote_network_config: hybrid && {
        remote_node_networks: { cidrs: hybrid.nodeCidrs },
        remote_pod_networks: nonEmpty(hybrid.podCidrs) && { cidrs: hybrid.podCidrs },
      },
      control_plane_scaling_config: tier && { tier: tier === "standard" ? tier : `tier-${tier}` },
      zonal_shift_config: zonalShift === undefined ? undefined : { enabled: zonalShift },
      encryption_config: key ? { resources: ["secrets"], provider: { key_arn: key } } : undefined,
      upgrade_policy: { support_type: plane.support.toUpperCase() },
      // EKS never reports these two, and a change to either would replace the cluster.
      lifecycle: {
        ignore_changes: [
          "bootstrap_self_managed_addons",
          "access_config[0].bootstrap_cluster_creator_admin_permissions",
        ],
      },
      depends_on: [...role.policies, logs, ...(auto?.after ?? [])],
    });
  tagExisting(stack, "nodes", sharedSecurityGroup(eks), cluster.config.nodes.securityGroupTags, [
    "nodes",
    "securityGroupTags",
  ]);

  stack.output("endpoint", "The Kubernetes API.", eks.endpoint);
  stack.output(
    "certificate_authority",
    "The API's CA certificate, in base64.",
    eks.certificate_authority.at(0, "data"),
  );
  stack.output("oidc_issuer", "The issuer of service account tokens.", eks.identity.at(0, "oidc", 0, "issuer"));
  stack.output("cluster_arn", "The cluster.", eks.arn);
  stack.output("cluster_role_arn", "The control plane's role.", role.arn);
  stack.output(
    "node_security_group_id",
    "The group that the nodes and the control plane share.",
    sharedSecurityGroup(eks),
  );
  if (apiGroup) stack.output("api_security_group_id", "The group with the rules for the private endpoint.", apiGroup);
  if (key) stack.output("secrets_key_arn", "The key for Secrets.", key);
  return eks;
}

/** EKS takes compute, storage and load balancing only together, and leaving them out would not turn them off. */
function autoMode(
  stack: Stack,
  cluster: EksCluster,
  vpc: Vpc,
): { state: { enabled: boolean }; pools?: object; after?: Dependency[] } | undefined {
  if (cluster.config.autoMode === undefined) return undefined;
  const settings = autoModeOf(cluster.config);
  const state = { enabled: settings !== undefined };
  if (!settings?.builtInPools.length) return { state, after: settings && vpc.egress };
  const { arn, policies } = iamRole(stack, cluster, "auto-mode", autoNodeRole(cluster.config), trustService("ec2"));
  return {
    state,
    pools: { node_pools: settings.builtInPools, node_role_arn: arn },
    after: [...vpc.egress, ...policies],
  };
}

function secretsKey(stack: Stack, cluster: EksCluster): Text | undefined {
  const key = cluster.controlPlane.secretsKey;
  if (typeof key !== "object") return key;
  return stack
    .scope(FILE, { label: "secrets key", path: ["controlPlane", "encryption"] })
    .resource("aws_kms_key", "secrets", {
      description: `Secrets of the Kubernetes cluster ${cluster.name}`,
      enable_key_rotation: key.rotation,
      deletion_window_in_days: key.deletionWindowDays,
      policy: key.policy ? jsonencode(key.policy) : keyPolicy(stack, cluster),
    }).arn;
}

/** As with KMS's own default, IAM policies decide. CloudWatch may use the key too, for this cluster's logs alone. */
function keyPolicy(stack: Stack, { account, partition, region, name }: EksCluster): Text {
  if (!account) stack.block(FILE, { header: ["data", "aws_caller_identity", "key_owner"], body: {} });
  const owner = account ?? new Reference("data.aws_caller_identity.key_owner.account_id");
  const logGroup = text`arn:${partition}:logs:${region}:${owner}:log-group:${logGroupName(name)}`;
  return policyDocument([
    { ...allow(["kms:*"]), Principal: { AWS: text`arn:${partition}:iam::${owner}:root` } },
    {
      ...allow(actions("kms", "Encrypt Decrypt ReEncrypt* GenerateDataKey* Describe*"), "*", {
        ArnEquals: { "kms:EncryptionContext:aws:logs:arn": logGroup },
      }),
      Principal: { Service: `logs.${region}.${dnsSuffixOf(region)}` },
    },
  ]);
}

function apiSecurityGroup(stack: Stack, cluster: EksCluster, vpc: Vpc): Text | undefined {
  const { securityGroup: existing, securityGroupTags: tags, ingress } = cluster.controlPlane;
  if (!existing && ingress.length === 0 && !nonEmpty(tags)) return undefined;
  const scope = stack.scope(FILE, { label: "API security group", path: ["controlPlane"] });
  const id =
    existing ??
    scope.resource("aws_security_group", "api", {
      name: nameTag(cluster, "api"),
      description: "The Kubernetes API",
      vpc_id: vpc.id,
      tags,
      // When it is removed, this has the cluster let go of it first.
      lifecycle: { create_before_destroy: true },
    }).id;
  if (existing) tagExisting(stack, "api", existing, tags, ["controlPlane", "securityGroupTags"]);
  ingressRules(scope, "api", id, ingress);
  return id;
}

function tagExisting(
  stack: Stack,
  name: string,
  resource_id: Text,
  tags: Record<string, string>,
  path: string[],
): void {
  const scope = stack.scope(FILE, { label: "security group tags", path });
  for (const [key, value] of Object.entries(tags))
    scope.resource("aws_ec2_tag", identifier(`${name}_${key}`), { resource_id, key, value });
}

export interface EksContext {
  stack: Stack;
  cluster: EksCluster;
  vpc: Vpc;
  eks: EksResource;
  identityRoles: Map<string, RoleHandle>;
}
