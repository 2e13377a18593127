import { type CostChange, costChange } from "../../estimate/cost/index.ts";
import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { Finding } from "../../config/finding.ts";
import { attributeChanges } from "../../engine/attribute-changes.ts";
import type { EnginePlan } from "../../engine/engine.ts";
import { EMPTY_STATE } from "../../stacks/state.ts";
import { SlipwayError } from "../../util/errors.ts";
import { task } from "../../util/events.ts";
import type { StackName } from "../../model/state.ts";
import { RECORD_OUTPUT } from "../../stacks/root.ts";
import type { Stack } from "../../terraform/stack.ts";
import { unique } from "../../util/values.ts";
import { type Approval, actionLine, approvalFor } from "../planning/approval.ts";
import { blockers } from "../../checks/change/drain.ts";
import { type Change, type Comparison, compare, describeChanges, needsAttributes, predictChanges } from "../planning/changes.ts";
import { requireNoErrors } from "../../checks/findings.ts";
import { leftCordons } from "../execute/cordons.ts";
import { explainFailure } from "../context/failure.ts";
import { impossibleChanges, refuseForeign, refuseLosses } from "../../checks/change/impossible.ts";
import { importing, type KubernetesPlan, withObjects } from "../kubernetes-plan.ts";
import { existingObjects, readStorage } from "./workloads.ts";
import type { PlanOptions } from "../context/options.ts";
import { lossesOf, removedDrivers } from "../planning/losses.ts";
import { objectLines } from "../planning/workload-changes.ts";
import { preflight } from "../preflight.ts";
import { reachApi, type Scope, scopeOf } from "../planning/scope.ts";
import type { Session } from "../context/session.ts";
import { ownsControlPlane, type Situation } from "./states.ts";
import { routeFor, type Step } from "../planning/steps.ts";
import { namesakeFindings } from "./namesakes.ts";
import { staleGroups } from "../execute/scaling-groups.ts";
import type { Workspace } from "../context/workspace.ts";

/** What `up` would do. It holds no secret, and so may be shown and stored. */
export interface Plan {
  cluster: string;
  region: string;
  account: string;
  changes: Change[];
  /** The titles of the steps, in order. A simple change has one. */
  steps: string[];
  findings: Finding[];
  /** From the cluster as last applied to the whole config, whatever part of it this plan covers. */
  cost: CostChange;
  approval: Approval;
  /** The engine's own account of the changes, with `detail`. */
  detail?: string;
}

export interface StackPlan {
  comparison: Comparison;
  changes: Change[];
  /** Absent where the changes are only predicted. */
  planned?: EnginePlan;
  detail?: string;
}

/** A plan with all that `up` needs in order to carry it out. */
export interface Course {
  plan: Plan;
  steps: Step[];
  stacks: { aws?: StackPlan; kubernetes?: KubernetesPlan };
  scope: Scope;
}

export interface Planning {
  session: Session;
  workspace: Workspace;
  situation: Situation & { findings: Finding[] };
  options: PlanOptions;
  applying: boolean;
}

export async function planCourse(planning: Planning): Promise<Course> {
  const { session, workspace, situation, options } = planning;
  const { states, live } = situation;
  requireOwnCluster(situation);
  const route = await routeFor(session, situation, options);
  const { cluster } = route;
  const compiled = workspace.compile(cluster);
  const comparisons = {
    aws: compare("aws", cluster, compiled.aws, states.aws),
    kubernetes: compare("kubernetes", cluster, compiled.kubernetes, live ? states.kubernetes : EMPTY_STATE),
  };
  requireNoErrors(session.project, impossibleChanges(situation, comparisons.aws));
  const scope = scopeOf(options.only, comparisons);
  const kubernetes = await reachApi(session, situation, scope);
  if (scope.kubernetes) await workspace.readSecrets(cluster);

  const { aws, inCluster } = await task(session.emit, "Planning", () =>
    planStacks(planning, comparisons, scope, kubernetes),
  );
  const pending =
    live && scope.aws && !scope.targets
      ? [...(await session.platform.pending(cluster)), ...(await staleGroups(session, cluster))]
      : [];
  const found = [
    ...(await leftCordons(kubernetes)),
    ...(aws?.changes ?? []),
    ...pending,
    ...(inCluster?.changes ?? []),
  ];

  const { steps, changes } = await route.through(found, kubernetes, scope.targets);
  const objects = inCluster?.workloads.objects ?? [];
  const before = scope.aws ? comparisons.aws.appliedCluster : undefined;
  const mayLoseClaims = objects.some(({ action }) => action === "delete") || removedDrivers(before, cluster).length > 0;
  const storage = !live
    ? { claims: [], volumes: [] }
    : mayLoseClaims && kubernetes
      ? await readStorage(kubernetes)
      : undefined;
  const losses = lossesOf({ cluster, before, callerArn: session.caller.arn, changes, objects, storage });
  const foreign = [
    ...(situation.foreign ?? []).filter(({ address }) => changes.some((change) => change.address === address)),
    ...(inCluster?.foreign ?? []),
  ];
  const [namesakes, online, blocking] = await Promise.all([
    scope.aws ? namesakeFindings(session, situation) : [],
    preflight(session, {
      cluster,
      state: states.aws,
      changes,
      applying: planning.applying,
      withoutApi: scope.withoutApi,
    }),
    blockers(session, { live, kubernetes, state: states.aws, steps, changes, options }),
  ]);
  const findings = [
    ...situation.findings,
    ...requireNoErrors(session.project, [
      ...refuseForeign(foreign, session.takeOver),
      ...namesakes,
      ...refuseLosses(losses, options.allowDelete),
      ...(inCluster?.findings ?? []),
      ...online,
      ...blocking,
    ]),
  ];

  // Where a stack was only predicted, any of its resources may turn out to need an update.
  const unforeseen =
    inCluster && !inCluster.planned
      ? unique([...states.kubernetes.resources.keys(), ...compiled.kubernetes.resources.keys()]).map((address) =>
          actionLine("kubernetes", { action: "update", address }),
        )
      : [];
  const plan: Plan = {
    cluster: cluster.name,
    region: cluster.region,
    account: session.caller.account,
    changes,
    steps: changes.length > 0 ? steps.map(({ title }) => title) : [],
    findings,
    cost: costChange(comparisons.aws.appliedCluster, cluster),
    approval: approvalFor(cluster, [
      ...changes.map((change) => actionLine(change.stack, change)),
      ...unforeseen,
      ...objectLines(objects),
    ]),
    detail: options.detail ? [aws?.detail, inCluster?.detail].filter(Boolean).join("\n") : undefined,
  };
  return { plan, steps, stacks: { aws, kubernetes: inCluster }, scope };
}

function requireOwnCluster(situation: Situation): void {
  const { live, cluster } = situation;
  if (!live || ownsControlPlane(situation)) return;
  throw new SlipwayError(
    `A cluster named ${cluster.name} exists in ${cluster.region}, and this state does not have it.`,
    {
      key: "name",
      fix: `Choose another name, point \`state\` at the state that has it, or take it over with \`slipway adopt ${cluster.name}\`.`,
    },
  );
}

async function planStacks(
  planning: Planning,
  comparisons: Record<StackName, Comparison>,
  scope: Scope,
  kubernetes: Kubernetes | undefined,
): Promise<{ aws?: StackPlan; inCluster?: KubernetesPlan }> {
  const { applying, options, situation, workspace } = planning;
  const predicted = (comparison: Comparison): StackPlan => ({
    comparison,
    changes: describeChanges(comparison, predictChanges(comparison)),
  });
  // With nothing in the state and nothing of the user's own, the engine could only agree that all is to be created.
  const fresh = applying && !options.detail && !scope.targets && isFresh(situation);
  const canPlanInCluster = scope.kubernetes && kubernetes && situation.states.aws.outputs.endpoint;
  const [aws, attempt] = await Promise.all([
    scope.aws ? (fresh ? predicted(comparisons.aws) : planStack(planning, comparisons.aws, scope.targets)) : undefined,
    canPlanInCluster
      ? existingObjects(kubernetes, comparisons.kubernetes)
          .then((imports) => planStack(planning, comparisons.kubernetes, scope.targets, importing(imports)))
          .catch((error: Error) => error)
      : undefined,
  ]);
  if (!scope.kubernetes) return { aws };

  // The kubernetes stack reads the aws stack's outputs, and may need access that the aws stack has yet to grant.
  const premature =
    aws?.planned?.changedOutputs.some((name) => name !== RECORD_OUTPUT) ||
    aws?.changes.some(({ key }) => key.startsWith("access"));
  if (attempt instanceof Error && !premature) throw attempt;
  const resources = !attempt || attempt instanceof Error ? predicted(comparisons.kubernetes) : attempt;
  const context = { outputs: situation.states.aws.outputs, targets: scope.targets };
  const inCluster = await withObjects(workspace, kubernetes, resources, context);
  return { aws, inCluster: premature ? { ...inCluster, planned: undefined } : inCluster };
}

export function isFresh({ states, cluster }: Situation): boolean {
  return states.aws.resources.size === 0 && !cluster.lock.imports && !cluster.config.terraform;
}

async function planStack(
  { workspace, options }: Planning,
  comparison: Comparison,
  targets?: string[],
  adjust?: (stack: Stack) => void,
): Promise<StackPlan> {
  try {
    const engine = await workspace.prepare(comparison.name, comparison.cluster, adjust);
    const planned = await engine.plan({ targets });
    const { file } = planned;
    const attributes = needsAttributes(comparison, planned.changes) ? await attributeChanges(engine, file) : undefined;
    const detail = options.detail && planned.changes.length > 0 ? await engine.describe(file) : undefined;
    return { comparison, changes: describeChanges(comparison, planned.changes, attributes), planned, detail };
  } catch (error) {
    throw explainFailure(error, comparison);
  }
}
