import type { SelfManagedConfig } from "../../config/schema.ts";
import { DEBIAN_IMAGES } from "../../facts/self-managed.ts";
import { mapValues } from "../../util/values.ts";
import type { Inputs } from "../inputs.ts";
import type { Network } from "../network.ts";
import { machineOf } from "../node-image.ts";
import { type NodeGroup, resolveNodeGroups } from "../nodes.ts";

const KUBELET_POD_LIMIT = 110;

/** Their pods take no addresses from the VPC, so only the kubelet limits them. */
export function resolveWorkers(
  inputs: Inputs<SelfManagedConfig>,
  network: Network,
  topology: "private" | "public",
): NodeGroup[] {
  const groups = mapValues(inputs.config.nodeGroups, (group) => ({
    ...group,
    // Debian's disks and devices are laid out as Amazon Linux's are.
    os: "al2023" as const,
    imageType: DEBIAN_IMAGES[machineOf(group.instanceTypes[0] ?? "", inputs.lock).arch].type,
    subnets: group.subnets ?? topology,
  }));
  return resolveNodeGroups(inputs, network, groups).map((group) => ({
    ...group,
    podLimit: group.maxPods ?? KUBELET_POD_LIMIT,
  }));
}
