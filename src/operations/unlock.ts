import { amendLease, givenUp, type LeaseRecord, readLease } from "../cloud/lease.ts";
import { STACK_NAMES } from "../model/state.ts";
import type { Session } from "./context/session.ts";
import { Workspace } from "./context/workspace.ts";
import { breakStateLock } from "./execute/recovery.ts";
import { observeStates } from "./observe/states.ts";
/** Ends the lease and the engine's own locks. The lease stays as a mark, so that the next run picks up after its holder. */
export async function unlock(session: Session, confirm: (holder?: LeaseRecord) => Promise<boolean>): Promise<boolean> {
  const workspace = await Workspace.open(session);
  const { desired } = await observeStates(session, workspace, "building");
  const lease = (await readLease(session.aws, workspace.lease))?.lease;
  if (!(await confirm(lease && Date.parse(lease.until) > Date.now() ? lease : undefined))) return false;
  if (lease) await amendLease(session.aws, workspace.lease, lease.id, givenUp);
  for (const stack of STACK_NAMES) {
    const engine = await workspace.engineInUse(stack, desired);
    if (engine) await breakStateLock(engine);
  }
  return true;
}
