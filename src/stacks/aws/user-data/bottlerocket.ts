import { parse, stringify } from "smol-toml";
import type { NodeGroup } from "../../../model/nodes.ts";
import { serialize, type Text } from "../../../terraform/expression.ts";
import { groupBy, merge, nonEmpty } from "../../../util/values.ts";
import { type Join, nodeLabels } from "./join.ts";

/** Bottlerocket names most kubelet settings in kebab case. These are the exceptions. */
const RENAMED: Record<string, string> = {
  clusterDNS: "cluster-dns-ip",
  registryPullQPS: "registry-qps",
  eventRecordQPS: "event-qps",
  kubeAPIQPS: "kube-api-qps",
  cpuCFSQuota: "cpu-cfs-quota-enforced",
  reservedSystemCPUs: "reserved-cpus",
  serverTLSBootstrap: "server-tls-bootstrap",
  shutdownGracePeriodCriticalPods: "shutdown-grace-period-for-critical-pods",
};

export function settingName(field: string): string {
  return (
    RENAMED[field] ??
    field
      .replace(/([a-z])([A-Z])/g, "$1-$2")
      .replace(/([A-Z])([A-Z][a-z])/g, "$1-$2")
      .toLowerCase()
  );
}

export function bottlerocket(group: NodeGroup, join: Join | undefined): Text | undefined {
  const kubelet = Object.entries({ ...(group.maxPods && { maxPods: group.maxPods }), ...group.kubelet });
  const taints = [...groupBy(group.taints, ({ key }) => key)].map(([key, same]) => [
    key,
    same.map(({ value, effect }) => `${value}:${effect}`),
  ]);
  const kubernetes = nonEmpty({
    ...(join && {
      "cluster-name": join.name,
      "api-server": join.endpoint,
      "cluster-certificate": join.certificateAuthority,
      "cluster-dns-ip": join.dnsAddress,
      "node-labels": nodeLabels(group),
      "node-taints": nonEmpty(Object.fromEntries(taints)),
    }),
    ...Object.fromEntries(kubelet.map(([field, value]) => [settingName(field), value])),
  });
  const settings = nonEmpty({
    ...(kubernetes && { kubernetes }),
    // SSH lands in the admin container, which is off by default.
    ...(group.ssh && { "host-containers": { admin: { enabled: true } } }),
    ...group.bootSettings,
  });
  const own = JSON.parse(JSON.stringify(parse(group.userData ?? "")));
  const document = nonEmpty(merge(settings ? { settings } : {}, own));
  return document && serialize(document, (data) => `${stringify(data).trimEnd()}\n`);
}
