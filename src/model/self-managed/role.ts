import type { SelfManagedConfig } from "../../config/schema.ts";
import { partitionOf } from "../../facts/regions.ts";
import { CONTROL_PLANE_ROLE_SUBJECT } from "../control-plane.ts";
import { actions, allow, managedPolicy, type Role, roleFor, type Statement } from "../iam.ts";
import type { StorageClass } from "../storage.ts";

/** The rights of the controllers that every such cluster has. Those of the bootstrap name resources, so the stack adds them. */
export function controlPlaneRole(config: SelfManagedConfig, storageClasses: StorageClass[]): Role {
  const keys = [config.controlPlane.diskKey, ...storageClasses.map(({ key }) => key)].flatMap((key) => key ?? []);
  const throughEc2 = { StringLike: { "kms:ViaService": `ec2.${config.region}.*` } };
  const useKeys = actions("kms", "CreateGrant Decrypt DescribeKey GenerateDataKeyWithoutPlaintext ReEncrypt*");
  return roleFor(config, "control-plane", {
    ...CONTROL_PLANE_ROLE_SUBJECT,
    policyArns: [
      managedPolicy(config, "AmazonEC2ContainerRegistryPullOnly"),
      ...(storageClasses.length > 0 ? [managedPolicy(config, "service-role/AmazonEBSCSIDriverPolicy")] : []),
    ],
    statements: [...cloudControllerPolicy(config), ...(keys.length > 0 ? [allow(useKeys, keys, throughEc2)] : [])],
  });
}

/** It reads instances, and keeps a load balancer for each Service of that type. It may change only what is the cluster's. */
function cloudControllerPolicy({ name, region }: SelfManagedConfig): Statement[] {
  const partition = partitionOf(region);
  const owned = (where: string): Record<string, unknown> => ({
    StringEquals: { [`aws:${where}/kubernetes.io/cluster/${name}`]: "owned" },
  });
  const groups = `arn:${partition}:ec2:*:*:security-group/*`;
  return [
    allow([
      ...actions("ec2", "DescribeAvailabilityZones DescribeInstances DescribeRegions DescribeRouteTables"),
      ...actions("ec2", "DescribeSecurityGroups DescribeSubnets DescribeVpcs DescribeAccountAttributes"),
      ...actions("ec2", "DescribeInternetGateways DescribeInstanceTopology"),
      "elasticloadbalancing:Describe*",
    ]),
    allow(["ec2:CreateSecurityGroup", ...actions("elasticloadbalancing", "Create* AddTags")], "*", owned("RequestTag")),
    allow(["ec2:CreateSecurityGroup"], `arn:${partition}:ec2:*:*:vpc/*`),
    allow(["ec2:CreateTags"], groups, { StringEquals: { "ec2:CreateAction": "CreateSecurityGroup" } }),
    allow(
      [
        ...actions("ec2", "AuthorizeSecurityGroupIngress RevokeSecurityGroupIngress DeleteSecurityGroup"),
        "elasticloadbalancing:*",
      ],
      "*",
      owned("ResourceTag"),
    ),
    allow(["iam:CreateServiceLinkedRole"], "*", {
      StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" },
    }),
  ];
}
