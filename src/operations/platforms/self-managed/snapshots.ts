import { endInstance, instanceOf, readGroup } from "../../../cloud/machines.ts";
import { SlipwayError } from "../../../util/errors.ts";
import { task } from "../../../util/events.ts";
import { noCluster } from "../../kubeconfig.ts";
import { holding } from "../../context/lease.ts";
import { addressOf } from "../../observe/nodes.ts";
import type { Session } from "../../context/session.ts";
import { ownsControlPlane, readSituation, type Situation } from "../../observe/states.ts";
import { Workspace } from "../../context/workspace.ts";
import { type Fleet, problemOf, type Snapshot } from "./fleet.ts";
import { fleetOf } from "./platform.ts";
import { reachableApi } from "./roll.ts";

export interface Restored {
  snapshot: string;
  /** A snapshot of what the restore did away with, if the cluster was well enough to take one. */
  undo?: string;
}

async function ownFleet(session: Session): Promise<Fleet> {
  if (session.config.controlPlane.type === "eks")
    throw new SlipwayError("Only AWS can reach the etcd of an EKS cluster.", {
      key: "controlPlane.type",
      fix: "Use AWS Backup or Velero.",
    });
  if (!(await session.platform.describe())) throw noCluster(session);
  return fleetOf(session);
}

export async function listSnapshots(session: Session): Promise<Snapshot[]> {
  return (await ownFleet(session)).snapshots();
}

export async function backUp(session: Session): Promise<string> {
  const fleet = await ownFleet(session);
  const name = await task(session.emit, "Taking a snapshot of etcd", () => fleet.snapshot());
  if (name) return name;
  const problems = (await fleet.machines()).map((machine) => `  ${machine.key}: ${problemOf(machine)}`);
  throw new SlipwayError(`No machine is well enough to take a snapshot:\n${problems.join("\n")}`, {
    fix: "`slipway backup --list` shows the snapshots that there are.",
  });
}

/** Gives nothing when it is declined. */
export async function restore(
  session: Session,
  snapshot: string,
  confirm: () => boolean | Promise<boolean> = () => true,
): Promise<Restored | undefined> {
  const fleet = await ownFleet(session);
  if (!(await fleet.snapshots()).some(({ name }) => name === snapshot))
    throw new SlipwayError(`There is no snapshot ${snapshot}.`, { fix: "`slipway backup --list` shows them all." });
  const workspace = await Workspace.open(session);
  return holding<Restored | undefined>(session, workspace, "restore", async (lease) => {
    const situation = await readSituation(session, workspace);
    if (!ownsControlPlane(situation))
      throw new SlipwayError(`This state does not have the cluster ${session.config.name}, so it was left alone.`, {
        key: "state",
        fix: "Point `state` at the state that has it.",
      });
    if (!(await confirm())) return [undefined, false];
    const undo = await task(session.emit, "Taking a snapshot of the present", () => fleet.snapshot());
    await task(session.emit, `Restoring ${snapshot}`, () => fleet.restore(snapshot));
    await replaceUnknownWorkers(session, situation);
    return [{ snapshot, undo }, !lease.unfinished];
  });
}

/** A kubelet registers only once, so a worker that joined after the snapshot would never be a node again. */
async function replaceUnknownWorkers(session: Session, { cluster, states }: Situation): Promise<void> {
  const kubernetes = await reachableApi(session);
  if (!kubernetes)
    return session.note(
      "The Kubernetes API cannot be reached. End the workers that are missing from its nodes yourself.",
    );
  const known = new Set((await kubernetes.nodes()).map(instanceOf));
  const applied = cluster.nodeGroups.filter((group) => states.aws.resources.has(addressOf(group)));
  const groups = await Promise.all(applied.map((group) => readGroup(session.aws, cluster.name, group)));
  for (const { id } of groups.flatMap((group) => group?.instances ?? []).filter(({ id }) => !known.has(id))) {
    await endInstance(session.aws, id, false);
    session.note(`Replacing ${id}, which joined after the snapshot.`);
  }
}
