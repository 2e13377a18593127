import type { Session } from "./context/session.ts";
import { Workspace } from "./context/workspace.ts";
import { observe } from "./observe/index.ts";
import { type Plan, planChanges } from "./planning/execution-plan.ts";
import type { PlanOptions } from "./planning/options.ts";
/** It only reads: no bucket, no lease, no state lock and no lock file. */
export async function plan(session: Session, options: PlanOptions): Promise<Plan> {
  const workspace = await Workspace.open(session);
  const other = workspace.otherRun;
  if (other)
    session.note(`The \`${other.command}\` that ${other.user}@${other.host} began at ${other.since} has not finished.`);
  const observation = await observe(session, workspace, options).finally(() => workspace.discardPlans());
  return planChanges(session.project, observation, options).plan;
}
