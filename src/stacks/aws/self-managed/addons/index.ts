import type { SelfManagedCluster } from "../../../../model/cluster.ts";
import { cloudController } from "./cloud-controller.ts";
import { ebsDriver } from "./ebs-driver.ts";
import { flannel } from "./flannel.ts";
import type { KubernetesObject } from "./objects.ts";

/** The control-plane machines apply these themselves, since nodes need them before the kubernetes stack can run. */
export function addons(cluster: SelfManagedCluster): KubernetesObject[] {
  const { podNetwork, podCidr } = cluster.controlPlane;
  return [
    ...(podNetwork === "flannel" ? flannel(podCidr) : []),
    ...cloudController(cluster),
    ...(cluster.storageClasses.length > 0 ? ebsDriver(cluster) : []),
  ];
}
