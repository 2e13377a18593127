import type { SelfManagedConfig } from "../../config/schema.ts";
import { CONTROL_PLANE_ROLE, DEBIAN_IMAGES } from "../../facts/self-managed.ts";
import { latestRelease } from "../../facts/self-managed-releases.ts";
import { apiIngress } from "../control-plane.ts";
import type { Role } from "../iam.ts";
import { type Inputs, versionsOf } from "../inputs.ts";
import { type Network, subnetsIn } from "../network.ts";
import { type Machine, machineOf } from "../node-image.ts";
import type { StorageClass } from "../storage.ts";
import { type Member, resolveMembers } from "./members.ts";
import { controlPlaneRole } from "./role.ts";

export interface OwnControlPlane extends Omit<SelfManagedConfig["controlPlane"], "instanceType" | "role"> {
  version: string;
  role: Role;
  topology: "private" | "public";
  members: Member[];
  instanceType: Machine;
  /** A network load balancer for each. */
  balancers: ("internal" | "public")[];
}

/** Each member has a volume for each of these. */
export const ETCD_CLUSTERS = ["main", "events"] as const;
/** The name under which the lock pins a minor's patch release. */
export const RELEASE_PIN = "kubernetes";

/** Only a pod on the host's network can reach the instance role, and only the control plane's role has rights in AWS. */
export const ON_CONTROL_PLANE = {
  hostNetwork: true,
  nodeSelector: { [CONTROL_PLANE_ROLE]: "" },
  tolerations: [{ key: CONTROL_PLANE_ROLE, operator: "Exists", effect: "NoSchedule" }],
};

/** The patch release that machines of this minor run, if Slipway knows one. */
export function releaseOf({ lock }: Inputs, minor: string): string | undefined {
  return lock.versions[minor]?.addons[RELEASE_PIN] ?? latestRelease(minor);
}

export function resolveOwnControlPlane(
  inputs: Inputs<SelfManagedConfig>,
  network: Network,
  storageClasses: StorageClass[],
): OwnControlPlane {
  const { config, lock } = inputs;
  const settings = config.controlPlane;
  const version = versionsOf(inputs).controlPlane;
  const hasOnlyPublic = subnetsIn(network, "private").length === 0 && subnetsIn(network, "public").length > 0;
  const topology = settings.topology ?? (hasOnlyPublic ? "public" : "private");
  const instanceType = machineOf(settings.instanceType, lock);
  return {
    ...settings,
    version,
    role: controlPlaneRole(config, storageClasses),
    ingress: apiIngress(settings),
    topology,
    members: resolveMembers(inputs, network, topology, settings.count),
    instanceType,
    image: settings.image ?? lock.versions[version]?.images[DEBIAN_IMAGES[instanceType.arch].type]?.id,
    balancers: settings.publicAccess ? ["internal", "public"] : ["internal"],
  };
}
