import { findProblems } from "../../checks/index.ts";
import type { Finding } from "../../config/finding.ts";
import { emptyLock, formatLock, type Lock, readLock } from "../../config/lock.ts";
import { EMPTY_STATE, type State } from "../../stacks/state.ts";
import { SlipwayError } from "../../util/errors.ts";
import { minorOf } from "../../facts/versions.ts";
import type { Cluster } from "../../model/cluster.ts";
import { resolveCluster } from "../../model/resolve.ts";
import type { StackName } from "../../model/state.ts";
import { merge } from "../../util/values.ts";
import { requireNoErrors } from "../../checks/findings.ts";
import { anotherConfigs, clusterId, wasAppliedHere } from "./identity.ts";
import type { Existing } from "./orphans.ts";
import type { LiveControlPlane } from "../context/platform.ts";
import { resolveLock } from "./lock.ts";
import { type Session, wrongAccount } from "../context/session.ts";
import type { Workspace } from "../context/workspace.ts";

/** What is there, before anything is planned. */
export interface Situation {
  /** As the config wants it, by the lock file and the lock in the state together. */
  cluster: Cluster;
  states: Record<StackName, State>;
  live?: LiveControlPlane;
  /** The lock file as it is on disk. */
  lockFile?: Lock;
  /** What is in the place of resources that the config wants, and is not ours. */
  foreign?: Existing["foreign"];
}

/** Whether the state has a control plane, or is about to import one. */
export function hasControlPlane({ cluster, states }: Situation): boolean {
  const addresses = [...states.aws.resources.keys(), ...Object.keys(cluster.lock.imports ?? {})];
  return addresses.some((address) => /^aws_eks_cluster\.main$|^aws_autoscaling_group\.control_plane_/.test(address));
}

/** When the state's control plane was made: EKS's, or the oldest etcd volume. */
export function controlPlaneCreatedAt({ resources }: State): Date | undefined {
  const parts = [...resources.values()].filter(({ address }) =>
    /^aws_eks_cluster\.main$|^aws_ebs_volume\.etcd_/.test(address),
  );
  const times = parts.map(({ attributes }) => Date.parse(String(attributes.created_at ?? attributes.create_time)));
  return times.some(Boolean) ? new Date(Math.min(...times.filter(Boolean))) : undefined;
}

/** Whether what is live under this name is that one. Someone may have made another since ours was deleted by hand. */
export function ownsControlPlane(situation: Situation): boolean {
  const [ours, live] = [controlPlaneCreatedAt(situation.states.aws), situation.live?.createdAt];
  return hasControlPlane(situation) && !(ours && live && live.getTime() - ours.getTime() > 2000);
}

export function clusterFrom({ config, project }: Session, lock: Lock): Cluster {
  return resolveCluster({ config, lock, attachments: project.attachments });
}

/** `purpose` says how much proof is needed that the state is this config's: looking needs none. */
export async function readSituation(
  session: Session,
  workspace: Workspace,
  purpose: "looking" | "building" | "other" = "other",
): Promise<Situation> {
  const { caller, target } = session;
  const lockFile = await readLock(target.lockPath);
  if (lockFile?.account && lockFile.account !== caller.account)
    throw wrongAccount(caller, lockFile.account, "lock file");
  const ownLock = await forThisCluster(session, lockFile);
  const own = { ...(ownLock ?? emptyLock()), account: caller.account };
  const provisional = clusterFrom(session, own);
  const [live, aws] = await Promise.all([session.platform.describe(), workspace.state("aws", provisional)]);

  const owner = aws.applied?.config;
  if (owner && aws.resources.size > 0 && (owner.name !== provisional.name || owner.region !== provisional.region)) {
    throw new SlipwayError(`This state holds the cluster ${owner.name} in ${owner.region}, not ${provisional.name}.`, {
      key: "state",
      fix: "Give each cluster a state of its own.",
    });
  }

  const claim = {
    lockFile: ownLock,
    appliedHere: await wasAppliedHere(session),
    takenOver: purpose === "looking" || session.takeOver.includes(provisional.name),
    resuming: purpose === "building",
  };
  const id = clusterId(claim, aws, workspace.otherRun?.intent);
  if (id === false) throw anotherConfigs(session, ownLock);

  // Without its lock file, a cluster still keeps what was pinned. Which zones it is in is a fact, and only the state's counts.
  const applied = aws.applied?.lock;
  const lock = applied
    ? { ...merge(applied, own), zones: own.zones.length > applied.zones.length ? own.zones : applied.zones }
    : own;
  lock.id = id;
  if (!live) lock.controlPlaneZones = undefined;
  const cluster = clusterFrom(session, lock);
  const kubernetes = aws.resources.size > 0 || live ? await workspace.stateIfUsed("kubernetes", cluster) : EMPTY_STATE;
  return { cluster, states: { aws, kubernetes }, live, lockFile };
}

/** A new name or region means a new state, so without this check `up` would make a second cluster beside the first. */
async function forThisCluster(session: Session, lock: Lock | undefined): Promise<Lock | undefined> {
  const { name, region } = session.config;
  const { cluster: oldName = name, region: oldRegion = region } = lock ?? {};
  if (!lock || (oldName === name && oldRegion === region)) return lock;
  const before = await session.withConfig({ name: oldName, region: oldRegion });
  if (!(await before.platform.describe())) return undefined;
  throw new SlipwayError(
    `This file made the cluster ${oldName} in ${oldRegion}, which still exists. A cluster cannot be renamed or moved.`,
    {
      key: oldName === name ? "region" : "name",
      fix: `Change it back. For a second cluster, use a file of another name.`,
    },
  );
}

/** The minors that lead from one version to another, both included. */
export function minorsBetween(from: string, to: string): string[] {
  return Array.from(
    { length: Math.max(0, minorOf(to) - minorOf(from)) + 1 },
    (_, index) => `1.${Math.min(minorOf(from), minorOf(to)) + index}`,
  );
}

/** Completes the lock, and checks the config both before that and with what it adds. */
export async function resolveSituation(
  session: Session,
  situation: Situation,
  locked?: boolean,
): Promise<Situation & { findings: Finding[] }> {
  const { project, aws, caller, config } = session;
  const { cluster: unresolved, live, lockFile } = situation;
  for (const { incomplete } of Object.values(situation.states)) if (incomplete) throw incomplete;
  requireNoErrors(
    project,
    findProblems(unresolved).filter(({ online }) => !online),
  );
  const lock = await resolveLock(
    aws,
    caller.account,
    unresolved,
    minorsBetween(live?.version ?? config.version, config.version),
  );
  if (locked && (!lockFile || formatLock(lock) !== formatLock(lockFile))) {
    throw new SlipwayError(`${session.target.lockPath} would change.`, {
      fix: "Run `slipway lock`, and commit the result.",
    });
  }
  const cluster = clusterFrom(session, lock);
  return { ...situation, cluster, findings: requireNoErrors(project, findProblems(cluster)) };
}
