import { STACK_NAMES } from "../model/state.ts";
import { SlipwayError } from "../util/errors.ts";
import { groupBy } from "../util/values.ts";
import { reachApi } from "./context/api.ts";
import { withLease } from "./context/lease.ts";
import type { Session } from "./context/session.ts";
import { disown } from "./execute/disown.ts";
import { storedHolders } from "./observe/holders.ts";
import { observeStates } from "./observe/states.ts";
import { type Comparison, compare } from "./planning/changes.ts";
import { resourcesOf } from "./planning/scope.ts";
/** Takes what belongs to a config key out of the states, and leaves it running. Gives its addresses. */
export function forget(
  session: Session,
  key: string,
  confirm: (addresses: string[]) => Promise<boolean>,
): Promise<string[]> {
  return withLease(session, "forget", async (workspace, lease) => {
    const { desired, states, live } = await observeStates(session, workspace, "changing", lease.unfinished);
    const comparisons = STACK_NAMES.map((name) => compare(name, desired, workspace.compile(desired), states[name]));
    const stored = resourcesOf(key, comparisons).filter(({ stack, address }) => states[stack].resources.has(address));
    const addresses = stored.map(({ address }) => address);
    if (stored.length === 0)
      throw new SlipwayError(`${key} has not been applied, so there is nothing to forget.`, {
        key,
        fix: "Remove it from the config.",
      });
    if (!(await confirm(addresses))) return [];
    const inCluster = comparisons[1] as Comparison;
    const holders = storedHolders(inCluster).filter(({ address }) => addresses.includes(address));
    const api = holders.length > 0 && (await reachApi(session, live));
    if (api) await disown(api, inCluster, holders);
    for (const [stack, resources] of groupBy(stored, ({ stack }) => stack))
      await workspace.engines[stack].run(["state", "rm", ...resources.map(({ address }) => address)]);
    return addresses;
  });
}
