import type { Cluster } from "../cluster.ts";
import type { OsFamily } from "../node-image.ts";

const storage = (...args: string[]): string[] => ["apiclient", "ephemeral-storage", ...args];

/** Each image can stripe the instance's own disks and move the runtime's folders onto them. */
const SETTINGS: Partial<Record<OsFamily, Record<string, unknown>>> = {
  al2023: { instance: { localStorage: { strategy: "RAID0" } } },
  bottlerocket: {
    "bootstrap-commands": {
      "instance-store": {
        mode: "always",
        essential: true,
        commands: [
          storage("init"),
          storage("bind", "--dirs", "/var/lib/containerd", "/var/lib/kubelet", "/var/log/pods"),
        ],
      },
    },
  },
};

export function instanceStore<C extends Cluster>(cluster: C): C {
  const nodeGroups = cluster.nodeGroups.map((group) =>
    group.instanceStore ? { ...group, bootSettings: { ...group.bootSettings, ...SETTINGS[group.family] } } : group,
  );
  return { ...cluster, nodeGroups };
}
