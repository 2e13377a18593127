import type { Intent } from "../cloud/lease.ts";
import { formatLock, type Lock, writeLock } from "../config/lock.ts";
import { SlipwayError } from "../util/errors.ts";
import { prepareAccount } from "./execute/account.ts";
import { type Approval, requireApproved } from "./planning/approval.ts";
import { carryOut } from "./execute/index.ts";
import { type Holding, holding } from "./context/lease.ts";
import { noteAppliedHere } from "./observe/identity.ts";
import type { PlanOptions } from "./context/options.ts";
import { type Plan, type Planning, planCourse } from "./observe/changes.ts";
import { recover, withOrphans } from "./execute/recovery.ts";
import type { Session } from "./context/session.ts";
import { readSituation, resolveSituation, type Situation } from "./observe/states.ts";
import { Workspace } from "./context/workspace.ts";

export interface UpOptions extends PlanOptions {
  /** Asked before anything changes. Without it, the plan counts as approved. */
  confirm?: (plan: Plan) => boolean | Promise<boolean>;
  /** From an earlier plan. Nothing beyond it is done. */
  approval?: Approval;
}

export interface UpResult {
  plan: Plan;
  /** False when the plan was declined. */
  applied: boolean;
  outputs: Record<string, unknown>;
}

export async function up(session: Session, options: UpOptions): Promise<UpResult> {
  const workspace = await Workspace.open(session, "writing");
  return holding(session, workspace, "up", (lease) =>
    planAndApply(session, workspace, lease, options).finally(() => workspace.discardPlans()),
  );
}

async function planAndApply(
  session: Session,
  workspace: Workspace,
  lease: Holding,
  options: UpOptions,
): Promise<[UpResult, finished: boolean]> {
  const started = new Date();
  const read = (): Promise<Situation> => readSituation(session, workspace, "building");
  if (lease.unfinished) await recover(session, workspace, lease.unfinished, read);
  const resolved = await resolveSituation(session, await read(), options.locked);
  const situation = await withOrphans(session, workspace, resolved);
  const planning = { session, workspace, situation, options, applying: true };
  const course = await planCourse(planning);
  const { plan } = course;
  if (options.approval) requireApproved(options.approval, plan.approval);
  if (plan.changes.length > 0 && options.confirm && !(await options.confirm(plan))) {
    return [{ plan, applied: false, outputs: situation.states.aws.outputs }, false];
  }

  const backendIsNew = !workspace.hasBackend;
  await lease.take();
  if (backendIsNew && (await workspace.stateIfUsed("aws", situation.cluster)).resources.size > 0) {
    throw new SlipwayError("Someone else has created this cluster since the plan was made.", {
      fix: "Run the same command again.",
    });
  }
  await saveLock(planning, resolved.cluster.lock);
  await noteAppliedHere(session);
  if (plan.changes.length > 0) await lease.announce(intentOf(situation, plan));
  await prepareAccount(session, situation.cluster, plan.changes);
  await carryOut({ ...planning, lease, course, backendIsNew }, started);
  const { outputs, resources } = lease.changing ? await workspace.engines.aws.state() : situation.states.aws;
  if (Object.keys(resolved.cluster.lock.imports ?? {}).every((address) => resources.has(address))) {
    await saveLock(planning, { ...resolved.cluster.lock, imports: undefined });
  }
  return [{ plan, applied: true, outputs }, !options.only || !lease.unfinished];
}

function intentOf({ cluster, states }: Situation, { changes }: Plan): Intent {
  const created = changes.filter(({ stack, action }) => stack === "aws" && action === "create");
  return {
    clusterId: cluster.lock.id,
    firstRun: states.aws.resources.size === 0 && !cluster.lock.imports ? true : undefined,
    creating: created.map(({ address }) => address),
  };
}

async function saveLock({ session, situation: { lockFile } }: Planning, lock: Lock): Promise<void> {
  if (!lockFile || lockFile.imports || formatLock(lockFile) !== formatLock(lock))
    await writeLock(session.target.lockPath, lock);
}
