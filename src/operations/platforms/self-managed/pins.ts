import type { Aws } from "../../../cloud/aws.ts";
import { readParameter } from "../../../cloud/catalog.ts";
import type { Lock } from "../../../config/lock.ts";
import { DEBIAN_IMAGES } from "../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { RELEASE_PIN, releaseOf } from "../../../model/self-managed/control-plane.ts";
import { SlipwayError } from "../../../util/errors.ts";
import { pinsFor } from "../../observe/lock.ts";

/** Adds to the lock what a self-managed cluster of this version needs and it lacks. */
export async function pinReleases(aws: Aws, cluster: SelfManagedCluster, lock: Lock): Promise<void> {
  const { controlPlane, nodeGroups, region } = cluster;
  for (const { version, image, instanceTypes } of [
    { ...controlPlane, instanceTypes: [controlPlane.instanceType] as const },
    ...nodeGroups,
  ]) {
    const pins = pinsFor(lock, version);
    const release = releaseOf(cluster, version);
    if (release) pins.addons[RELEASE_PIN] = release;
    const { type, parameter } = DEBIAN_IMAGES[instanceTypes[0].arch];
    if (image || pins.images[type]) continue;
    const id = await readParameter(aws, parameter);
    if (!id)
      throw new SlipwayError(`Debian publishes no image at ${parameter} in ${region}.`, {
        key: "controlPlane.image",
        fix: "Set `image` on the control plane and on each node group.",
      });
    pins.images[type] = { id };
  }
}
