import { type EksConfig, isEks, type SelfManagedConfig } from "../config/schema.ts";
import { partitionOf } from "../facts/regions.ts";
import { resolveAccess } from "./access.ts";
import { defaultAddons, resolveAddons } from "./addons.ts";
import type { Cluster, CommonCluster, EksCluster, SelfManagedCluster } from "./cluster.ts";
import { resolveControlPlane } from "./control-plane.ts";
import { resolveFargateProfiles } from "./fargate.ts";
import { EKS_FEATURES, SHARED_FEATURES } from "./features/index.ts";
import { type Identity, serviceAccountIdentities } from "./identity.ts";
import type { Inputs } from "./inputs.ts";
import { CLUSTER_TAG, ID_TAG } from "./names.ts";
import { resolveNetwork } from "./network.ts";
import { resolveNodeGroups } from "./nodes.ts";
import { resolveOwnControlPlane } from "./self-managed/control-plane.ts";
import { resolveWorkers } from "./self-managed/workers.ts";
import { resolveStorageClasses } from "./storage.ts";
import { resolveBundles, resolveCharts, resolveNamespaces } from "./workloads.ts";

/** Never throws on a config that has passed the schema: mistakes are for `checks/` to report. */
export function resolveCluster({ config, lock, attachments, versions }: Inputs): Cluster {
  const rest = { lock, attachments, versions };
  return isEks(config) ? eksCluster({ ...rest, config }) : selfManagedCluster({ ...rest, config });
}

function commonParts(inputs: Inputs): Omit<CommonCluster, "config" | "nodeGroups" | "namespaces"> {
  const { config, lock } = inputs;
  return {
    ...inputs,
    name: config.name,
    region: config.region,
    partition: partitionOf(config.region),
    account: config.account ?? lock.account,
    role: config.assumeRole,
    tags: { ...config.tags, [CLUSTER_TAG]: config.name, ...(lock.id && { [ID_TAG]: lock.id }) },
    network: resolveNetwork(inputs),
    access: resolveAccess(config),
    storageClasses: resolveStorageClasses(config),
    charts: resolveCharts(inputs),
    bundles: resolveBundles(inputs),
  };
}

export function eksCluster(inputs: Inputs<EksConfig>): EksCluster {
  const { config } = inputs;
  const common = commonParts(inputs);
  const { network, storageClasses } = common;
  const fargateProfiles = resolveFargateProfiles(inputs, network);
  const addons = resolveAddons(inputs, network, fargateProfiles, defaultAddons(inputs, storageClasses.length > 0));
  const identities = serviceAccountIdentities(config, fargateProfiles);
  const serviceAccounts = Object.values(config.serviceAccounts).flatMap(({ iamOnly, labels, annotations }, index) =>
    iamOnly ? [] : [{ identity: identities[index] as Identity, labels, annotations }],
  );
  const core: EksCluster = {
    ...common,
    kind: "eks",
    config,
    controlPlane: resolveControlPlane(inputs),
    nodeGroups: resolveNodeGroups(inputs, network, config.nodeGroups),
    fargateProfiles,
    addons,
    identities: [...identities, ...addons.flatMap(({ identity }) => identity ?? [])],
    serviceAccounts,
    namespaces: resolveNamespaces(inputs, serviceAccounts),
    otherImages: [],
    serviceLinkedRoles: [],
  };
  return EKS_FEATURES.reduce((cluster, feature) => feature(cluster), core);
}

function selfManagedCluster(inputs: Inputs<SelfManagedConfig>): SelfManagedCluster {
  const common = commonParts(inputs);
  const controlPlane = resolveOwnControlPlane(inputs, common.network, common.storageClasses);
  const core: SelfManagedCluster = {
    ...common,
    kind: "self-managed",
    config: inputs.config,
    controlPlane,
    network: {
      ...common.network,
      controlPlaneSubnets: [...new Set(controlPlane.members.flatMap(({ subnet }) => subnet ?? []))],
    },
    nodeGroups: resolveWorkers(inputs, common.network, controlPlane.topology),
    namespaces: resolveNamespaces(inputs, []),
  };
  return SHARED_FEATURES.reduce<SelfManagedCluster>((cluster, feature) => feature(cluster), core);
}
