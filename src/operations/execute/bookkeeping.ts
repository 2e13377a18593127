import { formatLock, writeLock } from "../../config/lock.ts";
import { SlipwayError } from "../../util/errors.ts";
import { stateOf } from "../context/workspace.ts";
import { noteAppliedHere } from "../observe/identity.ts";
import { intentOf } from "../planning/execution-plan.ts";
import { lockOf } from "../planning/observed.ts";
import { createServiceLinkedRoles } from "./account.ts";
import type { Run } from "./run.ts";
/** Writes down all that a later run would need if this one were killed. */
export async function begin({ session, workspace, lease, observed, plan }: Run): Promise<void> {
  const { desired, lockFile } = observed;
  const backendIsNew = !workspace.hasBackend;
  await lease.take();
  if (backendIsNew && (await workspace.state("aws", desired)).resources.size > 0)
    throw new SlipwayError("Someone else has created this cluster since the plan was made.", {
      fix: "Run the same command again.",
    });
  const lock = lockOf(observed);
  if (!lockFile || formatLock(lockFile) !== formatLock(lock)) await writeLock(session.target.lockPath, lock);
  await noteAppliedHere(session);
  if (plan.changes.length === 0) return;
  await lease.announce(intentOf(observed, plan));
  await createServiceLinkedRoles(session.aws, desired);
}

/** Gives the outputs. */
export async function finish({ session, workspace, lease, observed, options }: Run): Promise<Record<string, unknown>> {
  const { outputs, resources } = lease.changing ? await stateOf(workspace.engines.aws) : observed.states.aws;
  const adopted = Object.keys(observed.adopted);
  if (adopted.length > 0 && adopted.every((address) => resources.has(address)))
    await writeLock(session.target.lockPath, observed.desired.lock);
  lease.finished = !options.only || !lease.unfinished;
  return outputs;
}
