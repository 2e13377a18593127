import { Eks } from "../../cloud/eks.ts";
import { minorOf } from "../../facts/versions.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Versions } from "../../model/inputs.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { resolveCluster } from "../../model/resolve.ts";
import { mapValues } from "../../util/values.ts";
import type { Session } from "../context/session.ts";
import type { Situation } from "../observe/states.ts";

/** Where an upgrade has got to. It is read from what is live, since a killed run may have recorded nothing. */
export interface Progress extends Versions {
  /** The managed groups as EKS has them, by name. After a failed roll the state has the new version, and EKS the old. */
  groups: Map<string, Pick<NodeGroup, "version" | "release">>;
}

export async function readProgress({ aws, config }: Session, { live, cluster, states }: Situation): Promise<Progress> {
  const { applied } = states.aws;
  const controlPlane = live?.version ?? config.version;
  const recorded = applied?.versions ?? { nodes: applied?.config.version, addons: applied?.config.version };
  const settled =
    !live || (controlPlane === config.version && recorded.nodes === controlPlane && recorded.addons === controlPlane);
  if (settled) return { controlPlane, nodes: controlPlane, addons: controlPlane, groups: new Map() };

  const onEks = config.controlPlane.type === "eks";
  const described = onEks
    ? (await new Eks(aws, config.name).nodeGroups()).filter(({ amiType }) => amiType !== "CUSTOM")
    : [];
  const groups = new Map(
    described.map(({ nodegroupName = "", version = "", releaseVersion: release }) => [
      nodegroupName,
      { version, release },
    ]),
  );
  const following = cluster.nodeGroups.filter(({ key }) => !config.nodeGroups[key]?.version);
  const versions = [controlPlane, recorded.nodes, ...following.map(({ name }) => groups.get(name)?.version)];
  const [nodes = controlPlane] = versions.flatMap((version) => version ?? []).sort((a, b) => minorOf(a) - minorOf(b));
  return { controlPlane, nodes, addons: recorded.addons ?? controlPlane, groups };
}

/** The cluster at one stage of an upgrade. A pin that was changed for the final version waits for it. */
export function staged({ cluster, states }: Situation, progress: Progress, versions: Versions): Cluster {
  const { config } = cluster;
  const before = states.aws.applied?.config;
  if (Object.values(versions).every((version) => version === config.version)) return cluster;
  const addons = mapValues(config.addons, (addon, name) => {
    const old = before?.addons[name];
    const oldPin = typeof old === "object" ? old.version : undefined;
    if (typeof addon !== "object" || versions.addons === config.version || addon.version === oldPin) return addon;
    return { ...addon, version: versions.addons === progress.addons ? oldPin : undefined };
  });
  const nodeGroups = mapValues(config.nodeGroups, (group, key) => {
    const old = before?.nodeGroups[key];
    if (minorOf(group.version ?? config.version) <= minorOf(versions.nodes)) return group;
    const release = old?.release?.startsWith(`${versions.nodes}.`) ? old.release : undefined;
    return { ...group, version: undefined, release, image: group.image && (old?.image ?? group.image) };
  });
  return resolveCluster({ ...cluster, config: { ...config, addons, nodeGroups }, versions });
}

/** The cluster with every part at the version that it has now, so that other changes do not carry an upgrade on. */
export function held(situation: Situation, progress: Progress): Cluster {
  const { groups, ...versions } = progress;
  const cluster = staged(situation, progress, versions);
  if (cluster === situation.cluster) return cluster;
  // EKS creates a new managed group only at the cluster's version.
  const level = staged(situation, progress, { ...versions, nodes: versions.controlPlane });
  const nodeGroups = cluster.nodeGroups.map((group, index) => {
    const live = groups.get(group.name);
    return live ? { ...group, ...live } : group.managed ? (level.nodeGroups[index] as NodeGroup) : group;
  });
  return { ...cluster, nodeGroups };
}
