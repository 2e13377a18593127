import type { EksCluster } from "../cluster.ts";
import { actions, allow } from "../iam.ts";
import { withAddonRole, withAddonValues } from "./amend.ts";

const NAME = "external-dns";

export function externalDns(cluster: EksCluster): EksCluster {
  const zones = cluster.addons.find(({ name }) => name === NAME)?.zones;
  if (!zones) return cluster;
  const zoneArns = Object.values(zones).map((id) => `arn:${cluster.partition}:route53:::hostedzone/${id}`);
  const statements = [
    allow(actions("route53", "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources"), zoneArns),
    allow(["route53:ListHostedZones"]),
  ];
  // The owner id keeps two clusters in one zone from taking each other's records.
  const values = { domainFilters: Object.keys(zones), txtOwnerId: `${cluster.name}.${cluster.region}` };
  return withAddonRole(withAddonValues(cluster, NAME, values), NAME, (role) => ({
    statements: [...statements, ...role.statements],
  }));
}
