import { fitName, identifier, nameSuffix } from "../../../model/names.ts";
import { sharedSecurityGroup } from "../control-plane.ts";
import type { EksContext } from "../eks.ts";

const FIRST_CARD_WITHOUT_EFA = /^p6-b300\./;

/** EKS's own security group already lets its members send each other all traffic, both ways, as EFA demands. */
export function efa({ stack, cluster, eks }: EksContext): void {
  for (const group of cluster.nodeGroups.filter((each) => each.efa && each.launchTemplate === true)) {
    const placement = stack.scope("nodes", group).resource("aws_placement_group", identifier(group.key), {
      name: fitName(`${cluster.name}-${group.key}${nameSuffix(cluster)}`, 255),
      strategy: "cluster",
    });
    const ssh = group.ssh?.from.length ? [stack.declared("aws_security_group", identifier(`ssh_${group.key}`)).id] : [];
    const security_groups = [sharedSecurityGroup(eks), ...group.securityGroups, ...ssh];
    const cards = Math.max(1, Math.min(...group.instanceTypes.map(({ efaInterfaces }) => efaInterfaces)));
    const plainFirst = FIRST_CARD_WITHOUT_EFA.test(group.instanceTypes[0].name);
    // Only the first card needs an address. On the others, one would be wasted and would confuse routing.
    const network_interfaces = Array.from({ length: plainFirst ? cards + 1 : cards }, (_, card) => ({
      network_card_index: card,
      device_index: card === 0 ? 0 : 1,
      interface_type: card > 0 ? "efa-only" : plainFirst ? "interface" : "efa",
      security_groups,
      delete_on_termination: "true",
    }));
    const template = stack.declared("aws_launch_template", group.id);
    // A capacity block comes with its own placement.
    stack.patch(template, {
      network_interfaces,
      vpc_security_group_ids: null,
      placement: group.capacity === "capacity-block" ? undefined : { group_name: placement.name },
    });
  }
}
