import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { isPending } from "../../cloud/releases.ts";
import type { EnginePlan } from "../../engine/engine.ts";
import type { RawState } from "../../stacks/state.ts";
import type { Cluster } from "../../model/cluster.ts";
import { OBJECT_MARK } from "../../model/names.ts";
import { idOf, type KubeObject } from "../../model/objects.ts";
import { MANAGED_LABEL, marksOf } from "../../stacks/kubernetes/marks.ts";
import type { Stack } from "../../terraform/stack.ts";
import { applyStack } from "./apply.ts";
import { actionLine, requireWithin } from "../planning/approval.ts";
import type { Run } from "./index.ts";
import { type Comparison, compare, describeChanges } from "../planning/changes.ts";
import { requireNoErrors } from "../../checks/findings.ts";
import { explainFailure } from "../context/failure.ts";
import { refuseForeign, refuseLosses } from "../../checks/change/impossible.ts";
import { importing, type KubernetesPlan, withObjects } from "../kubernetes-plan.ts";
import { existingObjects, readStorage } from "../observe/workloads.ts";
import { dataInObject, lossesOf } from "../planning/losses.ts";
import { type Holder, KEEP_POLICY, releaseKey } from "../planning/objects.ts";
import { type Precautions, precautionsFor } from "../planning/precautions.ts";
import { objectLines } from "../planning/workload-changes.ts";
import { handOver } from "./hand-over.ts";
import { workloadsReady } from "./workloads-ready.ts";

export async function applyKubernetes(run: Run, cluster: Cluster, kubernetes: Kubernetes): Promise<void> {
  const { session, workspace, lease, course } = run;
  const approved = course.stacks.kubernetes;
  if (!approved || (isEmpty(approved) && !lease.unfinished)) return;
  const imports = await existingObjects(kubernetes, approved.comparison);
  const plan = await confirmedPlan(run, cluster, kubernetes, approved, imports);
  const { workloads, comparison } = plan;
  const storage = await readStorage(kubernetes);
  const outcome = { cluster, callerArn: session.caller.arn, changes: [], objects: workloads.objects, storage };
  requireNoErrors(session.project, [
    ...refuseForeign(plan.foreign, session.takeOver),
    ...refuseLosses(lossesOf(outcome), run.options.allowDelete),
    ...plan.findings,
  ]);
  requireWithin(course.plan.approval.actions, [...linesOf(plan.changes), ...objectLines(workloads.objects)]);
  if (isEmpty(plan) && !lease.unfinished) return;

  const precautions = precautionsFor(
    plan.changes,
    workloads,
    storage,
    ({ address }) => comparison.stack.resources.get(address)?.args.wait !== false,
  );
  const installing = workloads.holdings.after.flatMap((holder) => releaseKey(holder) ?? []);
  await lease.announce({ creating: installing.filter((key) => !workloads.releases.has(key)) });
  const prepared = await prepare(run, kubernetes, plan);
  const adjust = (stack: Stack): void => {
    importing(imports)(stack);
    for (const [address, args] of precautions.arguments) stack.patch({ address, type: "helm_release" }, args);
  };
  const unchanged = !prepared && precautions.arguments.size === 0;
  const final = unchanged ? (plan.planned as EnginePlan) : await enginePlan(run, comparison, adjust);
  requireWithin(course.plan.approval.actions, linesOf(final.changes.filter(({ action }) => action !== "import")));

  if (final.changes.length + final.changedOutputs.length > 0) {
    const addresses = final.changes.map(({ address }) => address);
    await sparing(kubernetes, plan, () =>
      applyStack(session, lease, workspace.engines.kubernetes, comparison, [final.file], addresses),
    );
  }
  if (precautions.arguments.size > 0)
    await workspace.engines.kubernetes.editState((state) => restoreArguments(state, comparison, precautions));
  kubernetes.rediscover();
  await workloadsReady(session, kubernetes, lease.unfinished ? precautions.everyUnwaited : precautions.unwaited);
}

function isEmpty({ changes, planned }: KubernetesPlan): boolean {
  return planned !== undefined && changes.length + planned.changes.length + planned.changedOutputs.length === 0;
}

function linesOf(changes: Parameters<typeof actionLine>[1][]): string[] {
  return changes.map((change) => actionLine("kubernetes", change));
}

async function enginePlan(
  { workspace, course }: Run,
  comparison: Comparison,
  adjust: (stack: Stack) => void,
): Promise<EnginePlan> {
  const engine = await workspace.prepare("kubernetes", comparison.cluster, adjust);
  return engine.plan({ targets: course.scope.targets }).catch((error) => {
    throw explainFailure(error, comparison);
  });
}

/** Looks at the cluster again, since the approval may be hours old, and plans again unless the engine's plan still holds. */
async function confirmedPlan(
  run: Run,
  cluster: Cluster,
  kubernetes: Kubernetes,
  approved: KubernetesPlan,
  imports: Record<string, string>,
): Promise<KubernetesPlan> {
  const { workspace, course, lease } = run;
  const { targets } = course.scope;
  kubernetes.rediscover();
  const importsKnown = Object.keys(imports).every((address) =>
    approved.resources.some((change) => change.address === address && change.action === "import"),
  );
  if (approved.planned && importsKnown && course.steps.length === 1 && !lease.unfinished) {
    const same = { ...approved, changes: approved.resources };
    return withObjects(workspace, kubernetes, same, { outputs: {}, targets, known: approved.rendered });
  }
  const comparison = compare("kubernetes", cluster, workspace.compile(cluster).kubernetes, approved.comparison.state);
  const planned = await enginePlan(run, comparison, importing(imports));
  const changes = describeChanges(comparison, planned.changes);
  const needsOutputs = changes.some(({ address }) => address.startsWith("helm_release."));
  const outputs = needsOutputs ? (await workspace.engines.aws.state()).outputs : {};
  return withObjects(workspace, kubernetes, { comparison, changes, planned }, { outputs, targets });
}

/** Does what must come before the engine. Gives whether there was any, after which the engine's plan no longer holds. */
async function prepare({ workspace }: Run, kubernetes: Kubernetes, plan: KubernetesPlan): Promise<boolean> {
  const { workloads, changes, comparison } = plan;
  const changed = workloads.holdings.after.filter(({ address }) =>
    plan.resources.some((each) => each.address === address),
  );

  // Helm refuses to touch a release whose last operation was cut short, until that revision is gone.
  const pending = [...workloads.releases.values()].flatMap(({ revisions }) => revisions.filter(isPending));
  const cutShort = workspace.otherRun ? pending : [];
  for (const { secret } of cutShort) await kubernetes.delete(secret);

  await handOver(kubernetes, comparison.cluster, workloads);
  const toMark = changed.flatMap(({ release, builtIn, borrowed, objects }) =>
    release || builtIn ? [] : objects.filter(({ kind }) => !(borrowed && kind === "Namespace")),
  );
  const unmarked = (await kubernetes.readAll(toMark)).filter(
    ({ metadata }) => !metadata?.labels?.[MANAGED_LABEL] || !metadata.annotations?.[OBJECT_MARK],
  );
  await Promise.all(unmarked.map((object) => kubernetes.patch(object, { metadata: marksOf(comparison.cluster) })));

  const forgotten = changes.filter(({ action }) => action === "forget").map(({ address }) => address);
  const drifted = changes
    .filter(({ address }) => workloads.drift.get(address)?.lines.length)
    .map(({ address }) => address);
  if (forgotten.length + drifted.length > 0)
    await workspace.engines.kubernetes.editState((state) => {
      state.resources = state.resources?.filter(({ type, name }) => !forgotten.includes(`${type}.${name}`));
      // Any difference has the engine upgrade the release, which puts its objects back.
      for (const address of drifted) setAttributes(state, address, { max_history: 0 });
    });
  const handedOver = workloads.objects.filter(({ from, to }) => from.length + to.length > 0);
  return [cutShort, handedOver, unmarked, forgotten, drifted].some(({ length }) => length > 0);
}

function setAttributes({ resources = [] }: RawState, address: string, attributes: object): void {
  const instances = resources.find(
    ({ mode, type, name }) => mode === "managed" && `${type}.${name}` === address,
  )?.instances;
  for (const instance of instances ?? []) Object.assign(instance.attributes, attributes);
}

/** These say only how Helm went about one run, so the next plan need not upgrade a release to put them back. */
function restoreArguments(state: RawState, { stack }: Comparison, precautions: Precautions): void {
  for (const address of precautions.arguments.keys()) {
    const { wait = true, atomic = false, take_ownership = false } = stack.resources.get(address)?.args ?? {};
    setAttributes(state, address, { wait, atomic, take_ownership });
  }
}

/** A chart can render to other objects in the cluster than it did for the plan. Helm spares what has this annotation. */
async function sparing(kubernetes: Kubernetes, plan: KubernetesPlan, work: () => Promise<void>): Promise<void> {
  const { holdings, objects } = plan.workloads;
  const named = new Set(objects.filter(({ action }) => action === "delete").map(({ object }) => idOf(object)));
  const isChangedChart = ({ release, key, address }: Holder): boolean =>
    release !== undefined && key !== "manifests" && plan.changes.some((change) => change.address === address);
  const atRisk = [
    ...holdings.before.filter(isChangedChart).flatMap((holder) => holder.objects.filter(dataInObject)),
    ...objects.filter(({ to }) => to.some(isChangedChart)).map(({ object }) => object),
  ].filter((object) => !named.has(idOf(object)));
  const keeps = ({ metadata }: KubeObject): boolean => metadata?.annotations?.[KEEP_POLICY] !== undefined;
  const keptByChart = new Set(holdings.after.flatMap((holder) => holder.objects.filter(keeps).map(idOf)));
  const bare = (await kubernetes.readAll(atRisk)).filter((object) => !keeps(object));
  const annotate = (list: KubeObject[], value: string | null): Promise<unknown> =>
    Promise.all(
      list.map((object) => kubernetes.patch(object, { metadata: { annotations: { [KEEP_POLICY]: value } } })),
    );
  await annotate(bare, "keep");
  const lift = (): Promise<unknown> =>
    annotate(
      bare.filter((object) => !keptByChart.has(idOf(object))),
      null,
    );
  // If they cannot be lifted they stay, which is safe.
  await work().finally(() => lift().catch(() => {}));
}
