import type { Kubernetes } from "../cloud/kubernetes.ts";
import type { Problem } from "../config/finding.ts";
import type { Stack } from "../terraform/stack.ts";
import { type Rendered, renderReleases } from "./observe/render.ts";
import { observeWorkloads, type Workloads } from "./observe/workloads.ts";
import type { StackPlan } from "./observe/changes.ts";
import { foreignObjects } from "./planning/objects.ts";
import type { Foreign } from "./planning/ownership.ts";
import { workloadChanges, workloadFindings } from "./planning/workload-changes.ts";
import type { Workspace } from "./context/workspace.ts";

/** The kubernetes stack's plan, down to single objects. */
export interface KubernetesPlan extends StackPlan {
  /** The changes as the engine has them. */
  resources: StackPlan["changes"];
  rendered: Rendered;
  workloads: Workloads;
  foreign: Foreign[];
  findings: Problem[];
}

export function importing(imports: Record<string, string>): (stack: Stack) => void {
  return (stack) => {
    for (const [address, id] of Object.entries(imports)) stack.importing(address, id);
  };
}

/** `known` is an earlier rendering of the same changes, if that still holds. */
export async function withObjects(
  workspace: Workspace,
  kubernetes: Kubernetes | undefined,
  plan: StackPlan,
  { outputs, targets, known }: { outputs: Record<string, unknown>; targets?: string[]; known?: Rendered },
): Promise<KubernetesPlan> {
  const { comparison, changes } = plan;
  const coming = changes.filter(({ action }) => action !== "delete").map(({ address }) => address);
  const rendered = known ?? (await renderReleases(workspace, kubernetes, comparison, outputs, coming));
  const workloads = await observeWorkloads(kubernetes, comparison, changes, rendered, workspace.otherRun);
  return {
    ...plan,
    resources: changes,
    changes: workloadChanges(changes, workloads, targets),
    rendered,
    workloads,
    foreign: [...workloads.foreign, ...foreignObjects(workloads.objects)],
    findings: workloadFindings(workloads, rendered),
  };
}
