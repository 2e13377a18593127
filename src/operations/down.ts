import { SlipwayError } from "../util/errors.ts";
import { withLease } from "./context/lease.ts";
import type { Session } from "./context/session.ts";
import { recover } from "./execute/recovery.ts";
import { withOrphans } from "./observe/orphans.ts";
import { observeStates } from "./observe/states.ts";
import { knownAddresses, type Observed, ownsControlPlane } from "./planning/observed.ts";
import type { Options } from "./planning/options.ts";
import { tearDown } from "./teardown/execute.ts";
import { emptyTeardown, planTeardown, type Teardown } from "./teardown/plan.ts";

export interface DownOptions extends Options {
  /** Asked before anything is removed. Without it, the teardown counts as approved. */
  confirm?: (teardown: Teardown) => boolean | Promise<boolean>;
  /** Also delete the volumes that hold the cluster's PersistentVolumes. */
  deleteVolumes?: boolean;
}

export interface DownResult {
  teardown: Teardown;
  /** False when it was declined. */
  applied: boolean;
}

export function down(session: Session, options: DownOptions): Promise<DownResult> {
  return withLease(session, "down", async (workspace, lease) => {
    await recover(session, workspace, lease, "changing");
    // What `adopt` listed and `up` has not taken over is not ours to remove.
    const stored = { ...(await observeStates(session, workspace, "changing", lease.unfinished)), adopted: {} };
    const observed = lease.unfinished ? await withOrphans(session, workspace, stored) : stored;
    requireNoOtherCluster(observed);
    if (knownAddresses(observed).length === 0 && !lease.unfinished)
      return { teardown: emptyTeardown(session), applied: true };

    const plan = await planTeardown(session, workspace, observed, options.deleteVolumes);
    const { teardown } = plan;
    if (options.confirm && !(await options.confirm(teardown))) return { teardown, applied: false };

    await tearDown(session, workspace, lease, plan);
    return { teardown, applied: true };
  });
}

/** The engine would delete the control plane that its state has by name. */
function requireNoOtherCluster(observed: Observed): void {
  const addresses = knownAddresses(observed);
  if (
    !observed.live ||
    ownsControlPlane(observed) ||
    (addresses.length > 0 && !addresses.includes("aws_eks_cluster.main"))
  )
    return;
  throw new SlipwayError(
    `The cluster ${observed.desired.name} exists, and this state does not have it, so it was left alone.`,
    {
      key: "state",
      fix: `Remove it with the tool that made it${addresses.length > 0 ? ", or run `slipway forget aws_eks_cluster.main`" : ""}.`,
    },
  );
}
