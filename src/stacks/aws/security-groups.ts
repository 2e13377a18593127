import type { IngressRule } from "../../config/control-plane.ts";
import { isIpv6 } from "../../model/cidr.ts";
import type { Text } from "../../terraform/expression.ts";
import type { Dependency, Scope } from "../../terraform/stack.ts";
import { groupBy } from "../../util/values.ts";

/** One resource for each distinct rule, named after what it admits. */
export function ingressRules(scope: Scope, name: string, groupId: Text, rules: IngressRule[]): Dependency[] {
  const keyOf = ({ from, protocol, port, toPort = port }: IngressRule): string =>
    [name, protocol, ...(protocol === "all" ? [] : new Set([port, toPort])), from.replace(/[^\w-]/g, "_")].join("_");
  return [...groupBy(rules, keyOf)].map(([key, [{ from, protocol, port, toPort = port, description }]]) =>
    scope.resource("aws_vpc_security_group_ingress_rule", key, {
      security_group_id: groupId,
      description: description ?? `From ${from}`,
      ...(protocol === "all" ? { ip_protocol: "-1" } : { ip_protocol: protocol, from_port: port, to_port: toPort }),
      [sourceArgument(from)]: from,
    }),
  );
}

function sourceArgument(from: string): string {
  if (from.startsWith("sg-")) return "referenced_security_group_id";
  if (from.startsWith("pl-")) return "prefix_list_id";
  return isIpv6(from) ? "cidr_ipv6" : "cidr_ipv4";
}
