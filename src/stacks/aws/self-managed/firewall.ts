import type { IngressRule } from "../../../config/control-plane.ts";
import { API_PORT, ETCD_PORTS } from "../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { ownedTag } from "../../../model/names.ts";
import type { Text } from "../../../terraform/expression.ts";
import type { Dependency, Stack } from "../../../terraform/stack.ts";
import { ingressRules } from "../security-groups.ts";
import { nameTag, type Vpc } from "../vpc.ts";

type Name = "control_plane" | "workers" | "api_internal" | "api_public";
type Ports = { ip_protocol: string; from_port?: number; to_port?: number };

export interface Firewall {
  groups: Record<Name, Text>;
  rules: Dependency[];
}

const tcp = (from_port: number, to_port = from_port): Ports => ({ ip_protocol: "tcp", from_port, to_port });
const ALL: Ports = { ip_protocol: "-1" };
/** Whatever a pod network or a metrics scraper may need. */
const ALL_BUT_ETCD: Record<string, Ports> = {
  below_etcd: tcp(1, ETCD_PORTS.from - 1),
  above_etcd: tcp(ETCD_PORTS.to + 1, 65535),
  udp: { ip_protocol: "udp", from_port: 1, to_port: 65535 },
  ipip: { ip_protocol: "4", from_port: -1, to_port: -1 },
};

export function firewall(stack: Stack, cluster: SelfManagedCluster, vpc: Vpc): Firewall {
  const { publicAccess, ingress, ssh, nodePortAccess, securityGroupTags } = cluster.controlPlane;
  const scope = stack.scope("security-groups", { label: "security groups", path: ["controlPlane", "securityGroups"] });
  const groups = {} as Firewall["groups"];
  const rules: Dependency[] = [];
  const from = (sources: string[], port: number, toPort?: number, protocol: "tcp" | "udp" = "tcp"): IngressRule[] =>
    sources.map((source) => ({ from: source, protocol, port, toPort }));
  const group = (name: Name, description: string, open: IngressRule[], tags: object = {}): void => {
    groups[name] = scope.resource("aws_security_group", name, {
      name: nameTag(cluster, name),
      description,
      vpc_id: vpc.id,
      // The controllers need each instance to have exactly one group with this tag, so no other group gets it.
      tags: { Name: nameTag(cluster, name), ...tags, ...ownedTag(cluster) },
    }).id;
    const out = name.startsWith("api_")
      ? { ...tcp(API_PORT), referenced_security_group_id: groups.control_plane }
      : { ...ALL, cidr_ipv4: "0.0.0.0/0" };
    rules.push(
      ...ingressRules(scope, name, groups[name], open),
      scope.resource("aws_vpc_security_group_egress_rule", name, { security_group_id: groups[name], ...out }),
    );
  };
  const admit = (to: Name, source: Name, ports: Ports, suffix = ""): number =>
    rules.push(
      scope.resource("aws_vpc_security_group_ingress_rule", `${to}_from_${source}${suffix}`, {
        security_group_id: groups[to],
        description: `From ${nameTag(cluster, source)}`,
        referenced_security_group_id: groups[source],
        ...ports,
      }),
    );

  const shell = from(ssh?.from ?? [], 22);
  const nodePorts = (["tcp", "udp"] as const).flatMap((protocol) =>
    from(nodePortAccess, cluster.controlPlane.nodePortRange.from, cluster.controlPlane.nodePortRange.to, protocol),
  );
  group("control_plane", "Control-plane machines", shell, securityGroupTags);
  group("workers", "Worker nodes", [...shell, ...nodePorts], cluster.config.nodes.securityGroupTags);
  group("api_internal", "The API, from inside", ingress);
  if (publicAccess) group("api_public", "The API, from the internet", from(publicAccess, API_PORT));

  admit("control_plane", "control_plane", ALL);
  for (const [name, ports] of Object.entries(ALL_BUT_ETCD)) admit("control_plane", "workers", ports, `_${name}`);
  for (const side of cluster.controlPlane.balancers) admit("control_plane", `api_${side}`, tcp(API_PORT));
  for (const source of ["control_plane", "workers"] as const) {
    admit("workers", source, ALL);
    admit("api_internal", source, tcp(API_PORT));
  }
  stack.output("control_plane_security_group_id", "The control-plane machines' group.", groups.control_plane);
  stack.output("node_security_group_id", "The group that all workers share.", groups.workers);
  return { groups, rules };
}
