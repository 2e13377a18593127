import type { Cluster } from "../../../model/cluster.ts";

/** What a self-managed cluster keeps for life: its config key, its name in a sentence, and its value. */
const FROZEN: [string, string, (cluster: Cluster) => string | undefined][] = [
  ["controlPlane.count", "etcd members", (each) => each.selfManaged?.members.map(({ key }) => key).join(", ")],
  ["controlPlane.topology", "subnets", (each) => each.network.controlPlaneSubnets.map(({ key }) => key).join(", ")],
  ["controlPlane.podCidr", "pod range", (each) => each.selfManaged?.podCidr],
  ["controlPlane.podNetwork", "pod network", (each) => each.selfManaged?.podNetwork],
  ["network.serviceCidr", "service range", (each) => each.network.serviceCidr],
  [
    "controlPlane.apiServerFlags",
    "issuer of service account tokens",
    (each) => each.controlPlane.apiServerFlags?.["service-account-issuer"] ?? "the default",
  ],
];

/** Terraform would carry these out without complaint, and the cluster would not survive it. */
export function frozenChange(before: Cluster, after: Cluster): { key: string; message: string } | undefined {
  if (!before.selfManaged || !after.selfManaged) return undefined;
  const [key, what, read] = FROZEN.find(([, , value]) => value(before) !== value(after)) ?? [];
  return key ? { key, message: `A running cluster cannot change its ${what} (${read?.(before)}).` } : undefined;
}
