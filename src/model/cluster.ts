import type { Path } from "../config/common.ts";
import { type Partition, partitionOf } from "../facts/regions.ts";
import { type AccessEntry, resolveAccess } from "./access.ts";
import { type Addon, defaultAddons, resolveAddons } from "./addons.ts";
import { type ControlPlane, resolveControlPlane } from "./control-plane.ts";
import { type FargateProfile, resolveFargateProfiles } from "./fargate.ts";
import { FEATURES } from "./features/index.ts";
import { type Identity, serviceAccountIdentities } from "./identity.ts";
import type { Inputs } from "./inputs.ts";
import { CLUSTER_TAG, ID_TAG } from "./names.ts";
import { type Network, resolveNetwork } from "./network.ts";
import { type NodeGroup, resolveNodeGroups } from "./nodes.ts";
import { type SelfManaged, selfManaged } from "./self-managed.ts";
import type { Encryption } from "./state.ts";
import { resolveStorageClasses, type StorageClass } from "./storage.ts";
import {
  type Bundle,
  type Chart,
  type Namespace,
  resolveBundles,
  resolveCharts,
  resolveNamespaces,
  type ServiceAccount,
} from "./workloads.ts";

/** What should exist, with every default, name and range decided. It keeps the inputs that it came from. */
export interface Cluster extends Inputs {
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
  controlPlane: ControlPlane;
  access: AccessEntry[];
  nodeGroups: NodeGroup[];
  fargateProfiles: FargateProfile[];
  addons: Addon[];
  /** All that call AWS from pods: service accounts, add-ons and controllers. */
  identities: Identity[];
  serviceAccounts: ServiceAccount[];
  namespaces: Namespace[];
  storageClasses: StorageClass[];
  charts: Chart[];
  bundles: Bundle[];
  /** EKS images to pin in the lock beside those of the node groups. */
  otherImages: { imageType: string; path: Path }[];
  /** Set when the control plane is ours to run. */
  selfManaged?: SelfManaged;
  /** Account-wide roles that must exist, and that are not this cluster's to delete. */
  serviceLinkedRoles: { name: string; service: string }[];
}

/** Never throws on a config that has passed the schema: mistakes are for `checks/` to report. */
export function resolveCluster(inputs: Inputs): Cluster {
  const { config, lock, attachments, versions } = inputs;
  const network = resolveNetwork(inputs);
  const fargateProfiles = resolveFargateProfiles(inputs, network);
  const storageClasses = resolveStorageClasses(config);
  const addons = resolveAddons(inputs, network, fargateProfiles, defaultAddons(inputs, storageClasses.length > 0));
  const identities = serviceAccountIdentities(config, fargateProfiles);
  const serviceAccounts = Object.values(config.serviceAccounts).flatMap(({ iamOnly, labels, annotations }, index) =>
    iamOnly ? [] : [{ identity: identities[index] as Identity, labels, annotations }],
  );
  const core: Cluster = {
    config,
    lock,
    attachments,
    versions,
    name: config.name,
    region: config.region,
    partition: partitionOf(config.region),
    account: config.account ?? lock.account,
    role: config.assumeRole,
    tags: { ...config.tags, [CLUSTER_TAG]: config.name, ...(lock.id && { [ID_TAG]: lock.id }) },
    network,
    controlPlane: resolveControlPlane(inputs),
    access: resolveAccess(config),
    nodeGroups: resolveNodeGroups(inputs, network),
    fargateProfiles,
    addons,
    identities: [...identities, ...addons.flatMap(({ identity }) => identity ?? [])],
    serviceAccounts,
    namespaces: resolveNamespaces(inputs, serviceAccounts),
    storageClasses,
    charts: resolveCharts(inputs),
    bundles: resolveBundles(inputs),
    otherImages: [],
    serviceLinkedRoles: [],
  };
  const cluster = FEATURES.reduce((each, feature) => feature(each), core);
  return config.controlPlane.type === "self-managed" ? selfManaged(cluster) : cluster;
}
