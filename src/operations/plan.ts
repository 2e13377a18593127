import type { PlanOptions } from "./context/options.ts";
import { type Plan, planCourse } from "./observe/changes.ts";
import { withOrphans, withoutNeedlessTaints } from "./execute/recovery.ts";
import type { Session } from "./context/session.ts";
import { readSituation, resolveSituation } from "./observe/states.ts";
import { Workspace } from "./context/workspace.ts";

/** The `plan` command. It only reads: no bucket, no lease, no state lock and no lock file. */
export async function preview(session: Session, options: PlanOptions): Promise<Plan> {
  const workspace = await Workspace.open(session);
  workspace.plansEarly = !workspace.otherRun && !options.only;
  return planIn(session, workspace, options).finally(() => workspace.discardPlans());
}

async function planIn(session: Session, workspace: Workspace, options: PlanOptions): Promise<Plan> {
  const other = workspace.otherRun;
  if (other)
    session.note(`The \`${other.command}\` that ${other.user}@${other.host} began at ${other.since} has not finished.`);
  const found = await readSituation(session, workspace, "building");
  const situation = await withOrphans(session, workspace, await resolveSituation(session, found, options.locked));
  // `up` will clear the taints of what is healthy, so the plan must not count those as replacements.
  for (const stack of other ? workspace.prepared : []) {
    const untainted = await withoutNeedlessTaints(session, workspace.engines[stack]);
    if (untainted) workspace.planFrom(stack, untainted);
  }
  return (await planCourse({ session, workspace, situation, options, applying: false })).plan;
}
