import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { allow, type Statement } from "../../../model/iam.ts";
import type { Text } from "../../../terraform/expression.ts";
import type { Stack } from "../../../terraform/stack.ts";
import { digest, groupBy } from "../../../util/values.ts";
import type { Vpc } from "../vpc.ts";
import { balancers } from "./balancers.ts";
import { bucket, controlPlaneAccess, uploadObjects, workerAccess } from "./bucket.ts";
import { firewall } from "./firewall.ts";
import { type EtcdMember, etcdMembers, machine } from "./members.ts";
import { machineRole, workerGroup } from "./workers.ts";

export function selfManaged(stack: Stack, cluster: SelfManagedCluster, vpc: Vpc): void {
  const store = bucket(stack, cluster);
  const securityGroups = firewall(stack, cluster, vpc);
  const members = etcdMembers(stack, cluster, vpc, securityGroups.groups.control_plane);
  const addresses = Object.fromEntries(members.map((member) => [member.key, member.interface.private_ip]));
  const wiring = {
    bucket: store.bucket,
    members: addresses,
    ...balancers(stack, cluster, vpc, securityGroups, addresses),
  };

  const { role } = cluster.controlPlane;
  const planeRole = machineRole(stack, cluster, "control-plane", {
    ...role,
    statements: [...controlPlaneAccess(store), ...volumeAccess(cluster, members), ...role.statements],
  });
  const workers = [...groupBy(cluster.nodeGroups, (group) => group.role.key).values()].map((groups) => {
    const statements = [workerAccess(store), ...groups[0].role.statements];
    return { groups, ...machineRole(stack, cluster, "nodes", { ...groups[0].role, statements }) };
  });
  const roles = { controlPlane: planeRole.arn, workers: workers.map(({ arn }) => arn) };
  const ready = [...uploadObjects(stack, cluster, store, roles), ...securityGroups.rules, ...vpc.egress];

  const keyName = keyPair(stack, cluster);
  const launch = { instanceProfile: planeRole.profile, keyName, after: [...ready, ...planeRole.policies] };
  for (const member of members) machine(stack, cluster, member, wiring, launch);
  for (const { groups, profile, policies } of workers) {
    const settings = {
      instanceProfile: profile,
      keyName,
      bucket: store.bucket,
      securityGroup: securityGroups.groups.workers,
    };
    for (const group of groups)
      workerGroup(stack, cluster, vpc, group, { ...settings, after: [...ready, ...policies] });
  }

  const byGroup = (attribute: "arn" | "name"): Record<string, Text> =>
    Object.fromEntries(workers.flatMap((each) => each.groups.map(({ key }) => [key, each[attribute]])));
  stack.output("control_plane_role_arn", "The control-plane machines' role.", planeRole.arn);
  stack.output("control_plane_role_name", "That role's name.", planeRole.name);
  stack.output("node_role_arns", "Each node group's role.", byGroup("arn"));
  stack.output("node_role_names", "Those roles' names.", byGroup("name"));
}

function volumeAccess({ partition, region, name }: SelfManagedCluster, members: EtcdMember[]): Statement[] {
  const volumes = members.flatMap((member) => Object.values(member.volumes).map(({ arn }) => arn));
  return [
    allow(["ec2:AttachVolume"], volumes),
    allow(["ec2:AttachVolume"], `arn:${partition}:ec2:${region}:*:instance/*`, {
      StringEquals: { [`aws:ResourceTag/kubernetes.io/cluster/${name}`]: "owned" },
    }),
  ];
}

function keyPair(stack: Stack, { name, controlPlane: { ssh } }: SelfManagedCluster): Text | undefined {
  const public_key = ssh?.publicKey?.trim();
  if (!public_key) return ssh?.keyName;
  return stack
    .scope("control-plane", { label: "SSH key", path: ["controlPlane", "ssh"] })
    .resource("aws_key_pair", "_cluster", {
      key_name: `${name}-${digest(public_key)}`,
      public_key,
      lifecycle: { ignore_changes: ["public_key"] },
    }).key_name;
}
