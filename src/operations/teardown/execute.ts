import { removeLogGroup } from "../../cloud/controller-created.ts";
import { nonEmpty } from "../../util/values.ts";
import type { Lease } from "../context/lease.ts";
import type { Session } from "../context/session.ts";
import type { Workspace } from "../context/workspace.ts";
import { applyStack } from "../execute/apply.ts";
import { knownAddresses, ownsControlPlane } from "../planning/observed.ts";
import { deleteOwners } from "./in-cluster.ts";
import { LOG_GROUP, type TeardownPlan } from "./plan.ts";
export async function tearDown(
  session: Session,
  workspace: Workspace,
  lease: Lease,
  plan: TeardownPlan,
): Promise<void> {
  const { observed, aws, around, sweep, inCluster, logGroup } = plan;
  const { cluster } = aws;
  const run = { session, workspace, lease };
  await lease.announce({ clusterId: cluster.lock.id, createdAt: around.createdAt?.toISOString(), logGroup });
  if (inCluster) await deleteOwners(session, inCluster.api, inCluster.owners);
  await sweep.requireNothingNew();

  // The engine destroys only what its state has.
  if (nonEmpty(observed.orphans)) {
    await workspace.prepare("aws", cluster, { imports: observed.orphans });
    await applyStack(run, aws, { targets: Object.keys(observed.orphans) }, []);
  }
  const engine = await workspace.prepare("aws", cluster);
  if (!logGroup && knownAddresses(observed).includes(LOG_GROUP)) await engine.run(["state", "rm", LOG_GROUP]);
  const destroy = applyStack(run, aws, { destroy: true }, [...aws.state.resources.keys()]);
  await sweep.during(destroy, async () => !ownsControlPlane(observed) || !(await session.platform.describe()));

  // Nothing is uninstalled first: that would delete claims, and with them the volumes that are to stay.
  if ((await workspace.state("kubernetes", cluster)).resources.size > 0)
    await workspace.engines.kubernetes.editState((state) => Object.assign(state, { resources: [], outputs: {} }));
  await sweep.finish();
  // EKS may have brought it back.
  if (logGroup) await removeLogGroup(session.aws, logGroup);
  lease.finished = true;
}
