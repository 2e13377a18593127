import type { Engine } from "../../engine/engine.ts";
import type { Cluster } from "../../model/cluster.ts";
import { STACK_NAMES } from "../../model/state.ts";
import { isNodeGroup } from "../../stacks/traits.ts";
import type { RawState } from "../../terraform/state.ts";
import type { Session } from "../context/session.ts";
import type { Workspace } from "../context/workspace.ts";

/**
 * The engine taints whatever it was waiting for when it was stopped, and would replace it however well it turned out.
 * Gives the state with the healthy resources untainted, or nothing if there are none such.
 */
export async function withoutNeedlessTaints(session: Session, engine: Engine): Promise<RawState | undefined> {
  const state = await engine.pullState();
  let changed = false;
  for (const { type, instances } of state?.resources ?? []) {
    for (const instance of instances.filter(({ status }) => status === "tainted")) {
      // A group that the engine saw through to the end has an ARN, so its taint is the user's.
      if (isNodeGroup(type) && instance.attributes.arn) continue;
      if (await session.platform.hasFailed?.(type, instance.attributes)) continue;
      instance.status = undefined;
      changed = true;
    }
  }
  return changed ? state : undefined;
}

/** `up` will clear the taints of what is healthy, so a plan must not count those as replacements. */
export async function planWithoutTaints(session: Session, workspace: Workspace, cluster: Cluster): Promise<void> {
  for (const stack of STACK_NAMES) {
    const engine = await workspace.engineInUse(stack, cluster);
    const untainted = engine && (await withoutNeedlessTaints(session, engine));
    if (untainted) workspace.planFrom(stack, untainted);
  }
}
