import type { Cluster } from "../../model/cluster.ts";
import { identifier } from "../../model/names.ts";
import type { StorageClass } from "../../model/storage.ts";
import type { Dependency, Stack } from "../../terraform/stack.ts";
import { nonEmpty } from "../../util/values.ts";
import { marked } from "./marks.ts";

export function storageClasses(stack: Stack, cluster: Cluster): Dependency[] {
  return cluster.storageClasses.map((each) =>
    stack.scope("storage", each).resource("kubernetes_storage_class_v1", identifier(each.name), {
      storage_provisioner: each.provisioner,
      reclaim_policy: each.reclaimPolicy,
      volume_binding_mode: each.bindingMode,
      allow_volume_expansion: true,
      mount_options: nonEmpty(each.mountOptions),
      parameters: {
        type: each.type,
        encrypted: String(each.encrypted),
        kmsKeyId: each.key,
        iops: each.iops?.toString(),
        iopsPerGB: each.iopsPerGb?.toString(),
        throughput: each.throughput?.toString(),
        "csi.storage.k8s.io/fstype": each.fsType,
      },
      metadata: marked(cluster, {
        name: each.name,
        annotations: each.default ? { "storageclass.kubernetes.io/is-default-class": "true" } : undefined,
      }),
      allowed_topologies: topologies(each),
    }),
  );
}

function topologies({
  zones,
  onlyOn,
}: StorageClass): { match_label_expressions: { key: string; values: string[] }[] } | undefined {
  const labels = nonEmpty({ ...(zones && { "topology.kubernetes.io/zone": zones }), ...onlyOn });
  return labels && { match_label_expressions: Object.entries(labels).map(([key, values]) => ({ key, values })) };
}
