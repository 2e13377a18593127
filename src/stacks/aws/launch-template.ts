import type { Cluster } from "../../model/cluster.ts";
import { fitName, identifier, nameSuffix } from "../../model/names.ts";
import { DISK_DEVICES, type NodeGroup } from "../../model/nodes.ts";
import { call, type Text } from "../../terraform/expression.ts";
import type { Arguments } from "../../terraform/resources.generated.ts";
import type { Resource, Stack } from "../../terraform/stack.ts";
import { digest } from "../../values.ts";
import { nameTag, type Vpc } from "./network.ts";
import { ingressRules } from "./security-groups.ts";

export type LaunchTemplate = Resource<"aws_launch_template">;

/** What differs between the kinds of group. Each of these has exactly one place, and for a managed group some have none. */
export interface Boot {
  image?: Text;
  instanceProfile?: Text;
  userData?: Text;
  /** The group that admits the node to its cluster. */
  securityGroup: Text;
}

/** The provider's default tags reach neither instances nor Auto Scaling groups. */
export function instanceTags(cluster: Cluster, group: NodeGroup): Record<string, string> {
  const ownership = !group.managed && { [`kubernetes.io/cluster/${cluster.name}`]: "owned" };
  return { Name: `${cluster.name}-${group.key}`, ...cluster.tags, ...group.tags, ...ownership };
}

export function launchTemplate(stack: Stack, cluster: Cluster, vpc: Vpc, group: NodeGroup, boot: Boot): LaunchTemplate {
  const securityGroups = [boot.securityGroup, ...group.securityGroups, ...sshGroup(stack, cluster, vpc, group)];
  const inPublicSubnet = group.subnets.some(({ tier }) => tier === "public");
  const tags = instanceTags(cluster, group);
  return stack.scope("nodes", group).resource("aws_launch_template", group.id, {
    name: fitName(`${cluster.name}-${group.id}${nameSuffix(cluster)}`, 125),
    update_default_version: true,
    image_id: boot.image,
    instance_type: group.managed ? undefined : group.instanceTypes[0].name,
    key_name: keyName(stack, cluster, group),
    user_data: boot.userData && call("base64encode", boot.userData),
    ...(group.publicIp || inPublicSubnet
      ? {
          network_interfaces: [
            {
              associate_public_ip_address: String(group.publicIp),
              delete_on_termination: "true",
              security_groups: securityGroups,
            },
          ],
        }
      : { vpc_security_group_ids: securityGroups }),
    iam_instance_profile: boot.instanceProfile ? { name: boot.instanceProfile } : undefined,
    // One hop keeps pods away from the node's credentials.
    metadata_options: {
      http_endpoint: "enabled",
      http_tokens: "required",
      http_put_response_hop_limit: group.podsUseNodeRole ? 2 : 1,
    },
    block_device_mappings: volumes(group),
    tag_specifications: ["instance", "volume", "network-interface"].map((resource_type) => ({ resource_type, tags })),
  });
}

function volumes(group: NodeGroup): Arguments["aws_launch_template"]["block_device_mappings"] {
  const common = { encrypted: "true", kms_key_id: group.diskKey, delete_on_termination: "true" };
  const data = {
    device_name: DISK_DEVICES[group.family],
    ebs: {
      volume_type: group.diskType,
      volume_size: group.diskSize,
      iops: group.diskIops,
      throughput: group.diskThroughput,
      ...common,
    },
  };
  // Bottlerocket keeps its system on a small volume of its own.
  return group.family === "bottlerocket"
    ? [{ device_name: "/dev/xvda", ebs: { volume_type: "gp3", ...common } }, data]
    : [data];
}

function keyName(stack: Stack, cluster: Cluster, group: NodeGroup): Text | undefined {
  const public_key = group.ssh?.publicKey?.trim();
  if (!public_key) return group.ssh?.keyName;
  // A new key gets a new name, so that the template changes and the nodes take it up.
  const key_name = `${nameTag(cluster, group.key)}-${digest(public_key)}${nameSuffix(cluster)}`;
  return stack.scope("nodes", group).resource("aws_key_pair", identifier(group.key), {
    key_name,
    public_key,
    lifecycle: { ignore_changes: ["public_key"] },
  }).key_name;
}

function sshGroup(stack: Stack, cluster: Cluster, vpc: Vpc, group: NodeGroup): Text[] {
  if (!group.ssh?.from.length) return [];
  const scope = stack.scope("nodes", group);
  const key = identifier(`ssh_${group.key}`);
  const { id } = scope.resource("aws_security_group", key, {
    name: `${cluster.name}-ssh-${group.key}${nameSuffix(cluster)}`,
    description: "SSH to nodes",
    vpc_id: vpc.id,
  });
  ingressRules(
    scope,
    key,
    id,
    group.ssh.from.map((from) => ({ from, protocol: "tcp", port: 22 })),
  );
  return [id];
}
