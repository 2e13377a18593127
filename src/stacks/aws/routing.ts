import type { Cluster } from "../../model/cluster.ts";
import { identifier } from "../../model/names.ts";
import { natSubnets, type Subnet, subnetsIn } from "../../model/network.ts";
import type { Text } from "../../terraform/expression.ts";
import type { Dependency, Resource, Scope } from "../../terraform/stack.ts";
import { nameTag, type Vpc } from "./vpc.ts";

const EVERYWHERE = "0.0.0.0/0";

/** Every zone has its own private table whatever the NAT, so that changing `nat` only changes routes. */
export function routing(
  scope: Scope,
  cluster: Cluster,
  vpc_id: Text,
  subnetId: Vpc["subnetId"],
): Pick<Vpc, "egress" | "ipv6Routes" | "privateRouteTables"> {
  const { network } = cluster;
  const tags = (key: string): Record<string, string> => ({ Name: nameTag(cluster, key) });
  const associate = (table: Resource<"aws_route_table">, subnets: Subnet[]): Dependency[] =>
    subnets.map((subnet) =>
      scope.resource("aws_route_table_association", identifier(subnet.key), {
        subnet_id: subnetId(subnet),
        route_table_id: table.id,
      }),
    );

  const publicSubnets = subnetsIn(network, "public");
  const gateway = scope.resource("aws_internet_gateway", "main", { vpc_id, tags: { Name: cluster.name } });
  const publicTable = scope.resource("aws_route_table", "public", { vpc_id, tags: tags("public") });
  const egress = [
    scope.resource("aws_route", "public", {
      route_table_id: publicTable.id,
      destination_cidr_block: EVERYWHERE,
      gateway_id: gateway.id,
    }),
    ...associate(publicTable, publicSubnets),
  ];

  const natGateways = natSubnets(network).map((subnet) => {
    const key = identifier(`nat_${subnet.zone?.key}`);
    const address = scope.resource("aws_eip", key, { domain: "vpc", tags: tags(key) });
    return scope.resource("aws_nat_gateway", key, {
      subnet_id: subnetId(subnet),
      allocation_id: address.id,
      tags: tags(key),
      depends_on: [gateway],
    });
  });

  const ipv6 = network.ipFamily === "ipv6";
  const ipv6Route = (key: string, { id }: Resource<"aws_route_table">, target: object): Dependency =>
    scope.resource("aws_route", `${key}_ipv6`, { route_table_id: id, destination_ipv6_cidr_block: "::/0", ...target });
  const ipv6Routes = ipv6 ? [ipv6Route("public", publicTable, { gateway_id: gateway.id })] : [];
  // `nat: none` means no internet access, over IPv6 either.
  const egressOnly =
    ipv6 &&
    network.nat !== "none" &&
    scope.resource("aws_egress_only_internet_gateway", "main", { vpc_id, tags: { Name: cluster.name } });

  const privateRouteTables = network.zones.map((zone, index) => {
    const key = identifier(`private_${zone.key}`);
    const table = scope.resource("aws_route_table", key, { vpc_id, tags: tags(key) });
    const nat = natGateways[index] ?? natGateways[0];
    if (nat)
      egress.push(
        scope.resource("aws_route", key, {
          route_table_id: table.id,
          destination_cidr_block: EVERYWHERE,
          nat_gateway_id: nat.id,
        }),
      );
    if (egressOnly) ipv6Routes.push(ipv6Route(key, table, { egress_only_gateway_id: egressOnly.id }));
    const members = network.subnets.filter(
      (subnet) => subnet.zone?.key === zone.key && (subnet.tier === "private" || subnet.tier === "pods"),
    );
    egress.push(...associate(table, members));
    return table.id;
  });
  return { egress, ipv6Routes, privateRouteTables };
}
