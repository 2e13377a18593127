import type { EnginePlan } from "../../engine/engine.ts";
import type { Change } from "../../stacks/change.ts";
import { RECORD_OUTPUT } from "../../stacks/root.ts";
import { type Comparison, describeChanges, predictChanges } from "./changes.ts";
import { knownAddresses, type Observed } from "./observed.ts";
import type { Rendered, Workloads } from "./workload-changes.ts";
/** Why a stack's changes are no plan that the engine could apply as it is. */
export type Unsaved =
  /** With nothing in the state and nothing of the user's own, the engine could only agree that all is to be created. */
  | "fresh"
  /** The kubernetes stack reads the aws stack's outputs, and may need access that the aws stack has yet to grant. */
  | "needs-aws-outputs"
  /** It was made before there was a bucket, and applying it would write the state to a local file. */
  | "no-backend"
  /** It leads to the end, and each step is planned when it is reached. */
  | "several-steps"
  /** Something has been changed since it was made. */
  | "outdated";

interface StackChanges {
  comparison: Comparison;
  changes: Change[];
  /** The engine's own account of them. */
  detail?: string;
}

export type SavedPlan = StackChanges & { kind: "saved"; engine: EnginePlan };

/** Says by its type whether it can be applied as it is. */
export type StackPlan = SavedPlan | (StackChanges & { kind: "predicted"; why: Unsaved });

/** The kubernetes stack's plan, down to single objects. */
export interface KubernetesPlan {
  resources: StackPlan;
  /** The resources' changes, corrected by what happens to their objects. */
  changes: Change[];
  rendered: Rendered;
  workloads: Workloads;
}

export function predicted(comparison: Comparison, why: Unsaved): StackPlan {
  return { kind: "predicted", why, comparison, changes: describeChanges(comparison, predictChanges(comparison)) };
}

export function unsaved({ comparison, changes, detail }: StackPlan, why: Unsaved): StackPlan {
  return { kind: "predicted", why, comparison, changes, detail };
}

/** The one place that decides whether the plan that was shown is the very one to apply. */
export function reusable(plan: StackPlan, { steps, hasBackend }: { steps: number; hasBackend: boolean }): StackPlan {
  if (plan.kind === "predicted") return plan;
  if (!hasBackend) return unsaved(plan, "no-backend");
  return steps > 1 ? unsaved(plan, "several-steps") : plan;
}

export function isFresh(observed: Observed): boolean {
  return knownAddresses(observed).length === 0 && !observed.desired.config.terraform;
}

export function changesWhatKubernetesNeeds(aws: StackPlan): boolean {
  const outputs = aws.kind === "saved" ? aws.engine.changedOutputs : [];
  return outputs.some((name) => name !== RECORD_OUTPUT) || aws.changes.some(({ path }) => path[0] === "access");
}
