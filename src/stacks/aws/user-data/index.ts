import { addressAt } from "../../../model/cidr.ts";
import type { Cluster } from "../../../model/cluster.ts";
import type { NodeGroup } from "../../../model/nodes.ts";
import { call, type Text } from "../../../terraform/expression.ts";
import type { EksResource } from "../control-plane.ts";
import { al2023 } from "./al2023.ts";
import { bottlerocket } from "./bottlerocket.ts";
import type { Join } from "./join.ts";
import { windows } from "./windows.ts";

const WRITERS = { al2023, bottlerocket, windows };
const DNS_OFFSET = 10;

/** EKS adds the joining part for a managed group on its own image. Everywhere else it is ours to write. */
export function userData(cluster: Cluster, group: NodeGroup, eks: EksResource): Text | undefined {
  const { ipFamily, serviceCidr } = cluster.network;
  const ipv6Services = eks.kubernetes_network_config.at(0, "service_ipv6_cidr");
  const join: Join = {
    name: cluster.name,
    endpoint: eks.endpoint,
    certificateAuthority: eks.certificate_authority.at(0, "data"),
    serviceCidr: ipFamily === "ipv6" ? ipv6Services : serviceCidr,
    dnsAddress: ipFamily === "ipv6" ? call("cidrhost", ipv6Services, DNS_OFFSET) : addressAt(serviceCidr, DNS_OFFSET),
  };
  return WRITERS[group.family](group, group.managed && !group.image ? undefined : join);
}
