import type { EksCluster } from "../cluster.ts";
import { actions, allow, type Role, type Statement } from "../iam.ts";

/** It starts and ends only what carries this cluster's tags. The instance profile is ours, so it writes nothing in IAM. */
export function karpenterPolicy(
  { name, partition, region, account = "*" }: EksCluster,
  nodeRole: Role,
  queue: string,
): Statement[] {
  const ec2 = (names: string): string[] => actions("ec2", names);
  const kinds = (list: string): string[] => list.split(" ").map((kind) => `arn:${partition}:ec2:${region}:*:${kind}/*`);
  const launch = ec2("CreateFleet RunInstances");
  const launched = kinds("fleet instance launch-template network-interface spot-instances-request volume");
  const marks = (source: string, more: object = {}): Record<string, unknown> => ({
    StringEquals: { [`aws:${source}/kubernetes.io/cluster/${name}`]: "owned", ...more },
    StringLike: { [`aws:${source}/karpenter.sh/nodepool`]: "*" },
  });
  const forThisCluster = { "aws:RequestTag/eks:eks-cluster-name": name };
  const clusterArn = `arn:${partition}:eks:${region}:${account}:cluster/${name}`;
  const describe =
    ec2(`DescribeCapacityReservations DescribeImages DescribeInstanceStatus DescribeInstanceTypeOfferings DescribeInstanceTypes
    DescribeInstances DescribeLaunchTemplates DescribePlacementGroups DescribeSecurityGroups DescribeSpotPriceHistory DescribeSubnets`);

  return [
    allow(describe, "*", { StringEquals: { "aws:RequestedRegion": region } }),
    allow(["pricing:GetProducts", "iam:GetInstanceProfile", "iam:ListInstanceProfiles"]),
    allow(["ssm:GetParameter"], `arn:${partition}:ssm:${region}::parameter/aws/service/*`),
    allow(["eks:DescribeCluster"], clusterArn),
    allow(["arc-zonal-shift:GetManagedResource"], "*", {
      StringLike: { "arc-zonal-shift:ResourceIdentifier": clusterArn },
    }),
    allow(
      actions("sqs", "DeleteMessage GetQueueUrl ReceiveMessage"),
      `arn:${partition}:sqs:${region}:${account}:${queue}`,
    ),
    allow(["iam:PassRole"], nodeRole.existingArn ?? `arn:${partition}:iam::${account}:role/${nodeRole.name}`, {
      StringLike: { "iam:PassedToService": "ec2.amazonaws.com*" },
    }),
    allow(launch, kinds("capacity-reservation image placement-group security-group snapshot subnet")),
    allow([...launch, ...ec2("CreateLaunchTemplate")], launched, marks("RequestTag", forThisCluster)),
    allow(
      ec2("CreateTags"),
      launched,
      marks("RequestTag", {
        ...forThisCluster,
        "ec2:CreateAction": ["CreateFleet", "CreateLaunchTemplate", "RunInstances"],
      }),
    ),
    allow([...launch, ...ec2("DeleteLaunchTemplate")], kinds("launch-template"), marks("ResourceTag")),
    allow(ec2("TerminateInstances"), kinds("instance"), marks("ResourceTag")),
    allow(ec2("CreateTags"), kinds("instance"), {
      ...marks("ResourceTag"),
      StringEqualsIfExists: forThisCluster,
      "ForAllValues:StringEquals": { "aws:TagKeys": ["Name", "eks:eks-cluster-name", "karpenter.sh/nodeclaim"] },
    }),
  ];
}
