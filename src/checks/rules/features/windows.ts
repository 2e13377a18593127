import { minorOf } from "../../../facts/versions.ts";
import type { Cluster } from "../../../model/cluster.ts";
import { error, rule } from "../../rule.ts";

const IMAGE_GIB = 50;

export const windows = rule(
  "windows",
  "Windows nodes need x86 machines, room for their image, and the CNI's plain addressing.",
  function* ({ nodeGroups, network }: Cluster) {
    for (const { path, os, version, instanceTypes, diskSize, kubelet } of nodeGroups.filter(
      ({ family }) => family === "windows",
    )) {
      const arm = instanceTypes.find(({ arch }) => arch === "arm64");
      if (arm)
        yield error(
          [...path, "instanceTypes"],
          `${arm.name} is arm64, and there is no Windows for that.`,
          "Use an x86 type, such as m6i.large.",
        );
      if (os.startsWith("windows-2025") && minorOf(version) < 35)
        yield error([...path, "os"], "Windows Server 2025 needs Kubernetes 1.35 or later.", "Use windows-2022.");
      if (diskSize < IMAGE_GIB)
        yield error(
          [...path, "diskSize"],
          `The Windows image alone takes ${IMAGE_GIB} GiB.`,
          `Use ${IMAGE_GIB} or more.`,
        );
      if (Object.keys(kubelet).length > 0)
        yield error([...path, "kubelet"], "The Windows image takes no KubeletConfiguration.", "Remove it.");
      if (network.cni.customNetworking)
        yield error(
          [...path, "os"],
          "Windows nodes cannot use custom networking.",
          "Remove network.cni.customNetworking.",
        );
    }
  },
);
