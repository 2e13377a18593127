import type { EksCluster } from "../cluster.ts";

/** The remote networks must be able to reach the private endpoint. */
export function hybridNodes(cluster: EksCluster): EksCluster {
  const { hybridNodes: settings } = cluster.config;
  if (!settings) return cluster;
  const rules = [...settings.nodeCidrs, ...settings.podCidrs].map((from) => ({
    from,
    protocol: "tcp" as const,
    port: 443,
    description: "Hybrid nodes",
  }));
  return {
    ...cluster,
    controlPlane: { ...cluster.controlPlane, ingress: [...cluster.controlPlane.ingress, ...rules] },
  };
}
