import { findAll } from "../../checks/rule.ts";
import type { RawFinding } from "../../config/finding.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Change } from "../../stacks/change.ts";
import type { State } from "../../stacks/state.ts";
import type { Session } from "../context/session.ts";

export interface PreflightInput {
  cluster: Cluster;
  /** The aws stack's, before the changes. */
  state: State;
  changes: Change[];
  /** False in `plan`, which may run under a read-only role. */
  applying: boolean;
  /** The run is to go on even where the API cannot be reached. */
  withoutApi?: boolean;
}

/** What only AWS can say is wrong. It reads and never writes, and with no changes it neither asks nor loads anything. */
export async function preflight(
  { aws, caller, target }: Session,
  { cluster, state, changes, applying, withoutApi }: PreflightInput,
): Promise<RawFinding[]> {
  if (changes.length === 0) return [];
  const [{ PREFLIGHT_RULES }, { workOf }, { readAccount }] = await Promise.all([
    import("../../checks/preflight/index.ts"),
    import("../../checks/preflight/work.ts"),
    import("./account/index.ts"),
  ]);
  const exists = state.outputs.endpoint !== undefined;
  const work = workOf(cluster, changes, { applying, withoutApi, exists, hasProxy: Boolean(target.proxy) });
  const facts = await readAccount(aws, caller, cluster, work);
  return findAll(PREFLIGHT_RULES, { cluster, work, facts });
}
