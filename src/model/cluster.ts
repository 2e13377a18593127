import type { EksConfig, SelfManagedConfig } from "../config/schema.ts";
import type { Partition } from "../facts/regions.ts";
import type { Path } from "../util/path.ts";
import type { Lacking } from "../util/values.ts";
import type { AccessEntry } from "./access.ts";
import type { Addon } from "./addons.ts";
import type { EksControlPlane } from "./control-plane.ts";
import type { FargateProfile } from "./fargate.ts";
import type { Identity } from "./identity.ts";
import type { Inputs } from "./inputs.ts";
import type { Network } from "./network.ts";
import type { NodeGroup } from "./nodes.ts";
import type { OwnControlPlane } from "./self-managed/control-plane.ts";
import type { StorageClass } from "./storage.ts";
import type { Bundle, Chart, Namespace, ServiceAccount } from "./workloads.ts";

export interface CommonCluster extends Inputs {
  name: string;
  region: string;
  partition: Partition;
  /** Unknown until the config or the lock says. */
  account?: string;
  /** The role that the providers and the backend take on. */
  role?: string;
  /** That of the state's bucket, once it has been read. */
  stateEncryption?: Encryption;
  tags: Record<string, string>;
  network: Network;
  access: AccessEntry[];
  nodeGroups: NodeGroup[];
  namespaces: Namespace[];
  storageClasses: StorageClass[];
  charts: Chart[];
  bundles: Bundle[];
}

export interface EksCluster extends CommonCluster {
  kind: "eks";
  config: EksConfig;
  controlPlane: Lacking<EksControlPlane, OwnControlPlane>;
  fargateProfiles: FargateProfile[];
  addons: Addon[];
  /** All that call AWS from pods: service accounts, add-ons and controllers. */
  identities: Identity[];
  serviceAccounts: ServiceAccount[];
  /** EKS images to pin in the lock beside those of the node groups. */
  otherImages: { imageType: string; path: Path }[];
  /** Account-wide roles that must exist, and that are not this cluster's to delete. */
  serviceLinkedRoles: { name: string; service: string }[];
}

interface OwnMachines extends CommonCluster {
  kind: "self-managed";
  config: SelfManagedConfig;
  controlPlane: Lacking<OwnControlPlane, EksControlPlane>;
}

export type SelfManagedCluster = Lacking<OwnMachines, EksCluster>;

/** What should exist, with every default, name and range decided. It keeps the inputs that it came from. */
export type Cluster = EksCluster | SelfManagedCluster;

/**
 * A bucket's default encryption, which each write repeats, since many bucket policies refuse a write that names none.
 * Empty where it cannot be repeated exactly: a write that names none gets the default.
 */
export interface Encryption {
  algorithm?: "AES256" | "aws:kms";
  key?: string;
}
