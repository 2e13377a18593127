import { API_PORT } from "../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { identifier } from "../../../model/names.ts";
import { onePerZone, subnetsIn } from "../../../model/network.ts";
import { balancerName } from "../../../model/self-managed/names.ts";
import { Reference, type Text, text } from "../../../terraform/expression.ts";
import type { Resource, Stack } from "../../../terraform/stack.ts";
import type { Vpc } from "../vpc.ts";
import type { Firewall } from "./firewall.ts";
import type { Wiring } from "./settings.ts";

type Balancer = Resource<"aws_lb">;

/** An internal load balancer for the nodes, and a public one if the config lets anyone in from outside. */
export function balancers(
  stack: Stack,
  cluster: SelfManagedCluster,
  vpc: Vpc,
  { groups }: Firewall,
  members: Wiring["members"],
): Pick<Wiring, "endpoint" | "names"> {
  const all = cluster.controlPlane.balancers.map((side) => {
    const scope = stack.scope("api", { label: `${side} API load balancer`, path: ["controlPlane", "publicAccess"] });
    const name = balancerName(cluster, side);
    const { controlPlaneSubnets } = cluster.network;
    // A load balancer sends nothing to a zone that it is not in.
    const subnets = onePerZone(side === "internal" ? controlPlaneSubnets : subnetsIn(cluster.network, "public"));
    const balancer = scope.resource("aws_lb", side, {
      name,
      load_balancer_type: "network",
      internal: side === "internal",
      subnets:
        side === "public" && subnets.length === 0
          ? stack.variable("public_subnet_ids", { description: "A public subnet in each zone.", type: "list(string)" })
          : vpc.subnetIds(subnets),
      security_groups: [groups[`api_${side}`]],
      enable_cross_zone_load_balancing: true,
      depends_on: side === "public" ? vpc.egress.filter(({ address }) => address === "aws_route.public") : [],
    });
    const targets = scope.resource("aws_lb_target_group", side, {
      name,
      vpc_id: vpc.id,
      target_type: "ip",
      protocol: "TCP",
      port: API_PORT,
      // With the client's address kept, a call that came back to the machine that made it would hang.
      preserve_client_ip: "false",
      health_check: { protocol: "HTTPS", path: "/readyz", interval: 10, healthy_threshold: 2, unhealthy_threshold: 2 },
    });
    for (const [member, target_id] of Object.entries(members)) {
      scope.resource("aws_lb_target_group_attachment", identifier(`${side}_${member}`), {
        target_group_arn: targets.arn,
        target_id,
        port: API_PORT,
      });
    }
    scope.resource("aws_lb_listener", side, {
      load_balancer_arn: balancer.arn,
      protocol: "TCP",
      port: API_PORT,
      default_action: [{ type: "forward", target_group_arn: targets.arn }],
    });
    return balancer;
  });
  const [internal, outermost = internal] = all as [Balancer, Balancer?];
  stack.output("endpoint", "The Kubernetes API.", text`https://${outermost.dns_name}`);
  const names = [...all.map(({ dns_name }) => dns_name), ...dnsName(stack, cluster, outermost)];
  return { endpoint: internal.dns_name, names };
}

/** Nothing in the cluster depends on this name, so a zone that does not resolve cannot keep it from starting. */
function dnsName(stack: Stack, { controlPlane: { dns } }: SelfManagedCluster, balancer: Balancer): Text[] {
  if (!dns?.zone) return dns ? [dns.name] : [];
  const isId = /^Z[A-Z0-9]+$/.test(dns.zone);
  if (!isId) stack.block("api", { header: ["data", "aws_route53_zone", "api"], body: { name: dns.zone } });
  stack.scope("api", { label: "API DNS name", path: ["controlPlane", "dns"] }).resource("aws_route53_record", "api", {
    zone_id: isId ? dns.zone : new Reference("data.aws_route53_zone.api.zone_id"),
    name: dns.name,
    type: "A",
    alias: { name: balancer.dns_name, zone_id: balancer.zone_id, evaluate_target_health: false },
  });
  return [dns.name];
}
