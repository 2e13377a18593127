import { attributeChanges } from "../../engine/attribute-changes.ts";
import type { Adjustments } from "../../terraform/stack.ts";
import { explainFailure } from "../context/failure.ts";
import type { Workspace } from "../context/workspace.ts";
import { type Comparison, describeChanges, needsAttributes } from "../planning/changes.ts";
import type { SavedPlan } from "../planning/stack-plan.ts";
export interface PlanRequest extends Adjustments {
  targets?: string[];
  /** Asks which attributes change, where the config cannot say. */
  explain?: boolean;
  detail?: boolean;
}

export async function planStack(
  workspace: Workspace,
  comparison: Comparison,
  request: PlanRequest,
): Promise<SavedPlan> {
  try {
    const engine = await workspace.prepare(comparison.name, comparison.cluster, request);
    const saved = await engine.plan(request);
    const { file, changes } = saved;
    const attributes =
      request.explain && needsAttributes(comparison, changes) ? await attributeChanges(engine, file) : undefined;
    const detail = request.detail && changes.length > 0 ? await engine.describe(file) : undefined;
    return {
      kind: "saved",
      engine: saved,
      comparison,
      changes: describeChanges(comparison, changes, attributes),
      detail,
    };
  } catch (error) {
    throw explainFailure(error, comparison);
  }
}
