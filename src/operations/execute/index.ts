import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { formatPath } from "../../config/common.ts";
import type { EnginePlan } from "../../engine/engine.ts";
import type { StackName } from "../../model/state.ts";
import { applyStack } from "./apply.ts";
import { actionLine, requireWithin } from "../planning/approval.ts";
import { type Comparison, compare, describeChanges, NODE_GROUP } from "../planning/changes.ts";
import { liftCordons, unmark } from "./cordons.ts";
import { namingHeldPods } from "./drain.ts";
import { applyKubernetes } from "./kubernetes.ts";
import { explainFailure } from "../context/failure.ts";
import { clusterHealthy, nodesReady } from "./gates.ts";
import type { Holding } from "../context/lease.ts";
import { rollAtPinnedVersions } from "./managed-rolls.ts";
import { addressOf, clampSizes, vacateGroups } from "../observe/nodes.ts";
import { type Course, isFresh, type Planning } from "../observe/changes.ts";
import { restartUninjectedPods } from "./pod-identity.ts";
import { reachApi } from "../planning/scope.ts";
import type { Step } from "../planning/steps.ts";
import { rollGroups } from "./scaling-groups.ts";

export interface Run extends Planning {
  lease: Holding;
  course: Course;
  /** The plan was made before there was a bucket, and applying it would write the state to a local file. */
  backendIsNew: boolean;
}

type Planned = [Comparison, EnginePlan];

/** Takes an approved course step by step: the aws stack and its gates, and then the kubernetes stack. */
export async function carryOut(run: Run, started: Date): Promise<void> {
  const { session, course, situation, options } = run;
  const { steps, scope } = course;
  let kubernetes = await reachApi(session, situation, scope);
  if (kubernetes && course.plan.changes.some(({ action }) => action === "uncordon"))
    await liftCordons(session, kubernetes);
  for (const [index, step] of scope.aws ? steps.entries() : []) {
    if (steps.length > 1) session.note(`Step ${index + 1} of ${steps.length}: ${step.title}`);
    const restarting = course.plan.changes.some(({ restartsNodes }) => restartsNodes) ? kubernetes : undefined;
    await namingHeldPods(session, restarting, applyAws(run, step, kubernetes, index === 0));
    await session.platform.settle(step.cluster, options.force);
    kubernetes ??= await reachApi(session, { live: await session.platform.describe() }, scope);
    if (!kubernetes) continue;
    const groups = step.cluster.nodeGroups.filter((group) => !step.targets || step.targets.includes(addressOf(group)));
    const mayRestart = groups.filter(({ path }) =>
      course.plan.changes.some(({ key, restartsNodes }) => restartsNodes && key === formatPath(path)),
    );
    await namingHeldPods(session, restarting, rollGroups(session, kubernetes, mayRestart, options.force));
    // A group that this run leaves alone is not its to wait for: the run may be the cure.
    const touched = groups.filter(
      (group) => run.lease.unfinished || course.plan.changes.some(({ address }) => address === addressOf(group)),
    );
    // A pod network that the user brings may be a chart, and until that is there no node turns Ready.
    const networkToCome =
      step.cluster.selfManaged?.podNetwork === "none" && situation.states.kubernetes.resources.size === 0;
    if (!networkToCome) await nodesReady(session, kubernetes, touched);
    if (step.gated && !options.force) await clusterHealthy(session, kubernetes);
  }
  if (!kubernetes)
    return session.note(
      "The Kubernetes API cannot be reached, so these were skipped: draining, waiting for Ready nodes, health checks, and rolling unmanaged groups.",
    );
  const last = steps.at(-1) as Step;
  if (scope.kubernetes) await applyKubernetes(run, last.cluster, kubernetes);
  await restartUninjectedPods(session, kubernetes, last.cluster, course.plan.changes, started);
}

async function planAgain({ workspace, course }: Run, stack: StackName, step: Step): Promise<Planned> {
  const engine = await workspace.prepare(stack, step.cluster);
  const comparison = compare(stack, step.cluster, workspace.compile(step.cluster)[stack], await engine.state());
  const imports = Object.keys(step.cluster.lock.imports ?? {}).filter((address) =>
    comparison.stack.resources.has(address),
  );
  const planned = await engine.plan({ targets: step.targets && [...step.targets, ...imports] }).catch((error) => {
    throw explainFailure(error, comparison);
  });
  requireWithin(
    course.plan.approval.actions,
    planned.changes.map((change) => actionLine(stack, change)),
  );
  return [comparison, planned];
}

async function applyPlanned(
  { session, lease, workspace }: Run,
  comparison: Comparison,
  { changes, changedOutputs, file }: EnginePlan,
): Promise<void> {
  if (changes.length + changedOutputs.length === 0) return;
  await applyStack(
    session,
    lease,
    workspace.engines[comparison.name],
    comparison,
    [file],
    changes.map(({ address }) => address),
  );
}

async function applyAws(run: Run, step: Step, kubernetes: Kubernetes | undefined, isFirst: boolean): Promise<void> {
  const { session, workspace, course, situation, lease, options } = run;
  const first = course.stacks.aws;
  if (first && !first.planned && isFresh(situation) && isFirst) {
    return applyStack(
      session,
      lease,
      await workspace.prepare("aws", step.cluster),
      first.comparison,
      ["-auto-approve"],
      first.changes.map(({ address }) => address),
    );
  }
  const updated = course.plan.changes
    .filter(({ action, address }) => action === "update" && (step.targets?.includes(address) ?? true))
    .map(({ address }) => address);
  const resized = await clampSizes(session, kubernetes, step.cluster, updated, options.force);
  const stillGood = course.steps.length === 1 && !resized && !run.backendIsNew;
  const initial: Planned =
    first?.planned && stillGood ? [first.comparison, first.planned] : await planAgain(run, "aws", step);
  const [comparison, planned] = await afterPinnedRolls(run, step, initial);
  const leaving = describeChanges(comparison, planned.changes).filter(
    ({ action, address }) => NODE_GROUP.test(address) && (action === "delete" || action === "replace"),
  );
  if (!kubernetes || leaving.length === 0) return applyPlanned(run, comparison, planned);
  await lease.confirm();
  const drained = await vacateGroups(session, kubernetes, step.cluster, comparison.state, leaving, options.force);
  await applyPlanned(run, comparison, planned);
  // The API may have gone with a control-plane member, and the cloud controller deletes these Nodes anyway.
  await unmark(kubernetes, drained).catch(() => {});
}

/** Applies the launch templates alone, rolls their managed groups, and gives the plan for the rest. */
async function afterPinnedRolls(run: Run, step: Step, initial: Planned): Promise<Planned> {
  const [{ state }, { changes }] = initial;
  const updates = (address: string): boolean =>
    changes.some((change) => change.address === address && change.action === "update");
  const groups = step.cluster.nodeGroups.filter(
    (group) => group.managed && (run.options.force || !group.image) && updates(addressOf(group)),
  );
  const targets = groups.map(({ id }) => `aws_launch_template.${id}`).filter(updates);
  if (targets.length > 0) await applyPlanned(run, ...(await planAgain(run, "aws", { ...step, targets })));
  const templates = targets.length > 0 ? await run.workspace.engines.aws.state() : state;
  if (groups.length > 0) await run.lease.confirm();
  const rolled = await rollAtPinnedVersions(run.session, groups, templates, run.options.force);
  return rolled || targets.length > 0 ? planAgain(run, "aws", step) : initial;
}
