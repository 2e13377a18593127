import type { Foreign } from "../../checks/change/owners.ts";
import type { Connection } from "../../cloud/kubernetes.ts";
import type { LeaseRecord } from "../../cloud/lease.ts";
import type { Finding } from "../../config/finding.ts";
import type { Lock } from "../../config/lock.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { StackName } from "../../model/state.ts";
import type { State } from "../../stacks/state.ts";
import type { Imports } from "../../terraform/state.ts";
import { nonEmpty } from "../../util/values.ts";

export interface LiveControlPlane {
  version: string;
  /** `ACTIVE` when it is well. */
  status: string;
  createdAt?: Date;
  /** Absent until it has an API. */
  connection?: Connection;
}

/** What is there. It is read once, and shared by `plan`, `up` and `down`. */
export interface Observed {
  /** As the config wants it, by the lock file and the lock in the state together. */
  desired: Cluster;
  states: Record<StackName, State>;
  live?: LiveControlPlane;
  /** The lock file as it is on disk. */
  lockFile?: Lock;
  /** The lease of a run that did not finish or, for a reader, of one that is under way. */
  unfinished?: LeaseRecord;
  /** What `adopt` listed in the lock, and the state does not have yet. */
  adopted: Imports;
  /** What a run made and did not record, and what `--take-over` names. */
  orphans: Imports;
  /** What is in the place of resources that the config wants, and is not ours. */
  foreign: (Foreign & { address: string })[];
  /** The config's warnings. */
  findings: Finding[];
}

export function importsOf({ adopted, orphans }: Observed): Imports {
  return { ...adopted, ...orphans };
}

/** What the aws stack's state has, or is about to import. */
export function knownAddresses(observed: Observed): string[] {
  return [...observed.states.aws.resources.keys(), ...Object.keys(importsOf(observed))];
}

/** The lock as its file should have it. */
export function lockOf({ desired, adopted }: Observed): Lock {
  return { ...desired.lock, imports: nonEmpty(adopted) };
}

export function hasControlPlane(observed: Observed): boolean {
  return knownAddresses(observed).some(
    (address) => address === "aws_eks_cluster.main" || address.startsWith("aws_autoscaling_group.control_plane_"),
  );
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
export function ownsControlPlane(observed: Observed): boolean {
  const [ours, live] = [controlPlaneCreatedAt(observed.states.aws), observed.live?.createdAt];
  return hasControlPlane(observed) && !(ours && live && live.getTime() - ours.getTime() > 2000);
}
