import { execa } from "execa";
import { amendLease, givenUp, type Lease, readLease } from "../cloud/lease.ts";
import { SlipwayError } from "../util/errors.ts";
import type { StackName } from "../model/state.ts";
import { type Comparison, compare } from "./planning/changes.ts";
import { disown } from "./execute/disown.ts";
import { holding } from "./context/lease.ts";
import { storedHolders } from "./observe/holders.ts";
import { breakStateLock } from "./execute/recovery.ts";
import { reachApi, resourcesOf } from "./planning/scope.ts";
import type { Session } from "./context/session.ts";
import { readSituation } from "./observe/states.ts";
import { Workspace } from "./context/workspace.ts";

type Confirm<T> = (what: T) => boolean | Promise<boolean>;

/** Ends the lease and the engine's own locks. The lease stays as a mark, so that the next run picks up after its holder. */
export async function unlock(session: Session, confirm: Confirm<Lease | undefined> = () => true): Promise<boolean> {
  const workspace = await Workspace.open(session);
  await readSituation(session, workspace, "building");
  const lease = (await readLease(session.aws, workspace.lease))?.lease;
  if (!(await confirm(lease && Date.parse(lease.until) > Date.now() ? lease : undefined))) return false;
  if (lease) await amendLease(session.aws, workspace.lease, lease.id, givenUp);
  for (const stack of workspace.prepared) await breakStateLock(workspace.engines[stack]);
  return true;
}

/** Takes what belongs to a config key out of the states, and leaves it running. Gives its addresses. */
export async function forget(
  session: Session,
  key: string,
  confirm: Confirm<string[]> = () => true,
): Promise<string[]> {
  const workspace = await Workspace.open(session, "writing");
  return holding<string[]>(session, workspace, "forget", async (lease) => {
    const { cluster, states, live } = await readSituation(session, workspace);
    const stacks = workspace.compile(cluster);
    const comparisons = (["aws", "kubernetes"] as const).map((name) =>
      compare(name, cluster, stacks[name], states[name]),
    );
    const stored = resourcesOf(key, comparisons).filter(({ stack, address }) => states[stack].resources.has(address));
    if (stored.length === 0)
      throw new SlipwayError(`${key} has not been applied, so there is nothing to forget.`, {
        key,
        fix: "Remove it from the config.",
      });
    if (!(await confirm(stored.map(({ address }) => address)))) return [[], false];
    const inCluster = stored.filter(({ stack }) => stack === "kubernetes").map(({ address }) => address);
    if (inCluster.length > 0 && live) {
      const kubernetes = await reachApi(session, { live }, { aws: false, kubernetes: true, withoutApi: false });
      const holders = storedHolders(comparisons[1] as Comparison).filter(({ address }) => inCluster.includes(address));
      if (kubernetes) await disown(kubernetes, comparisons[1] as Comparison, holders);
    }
    for (const name of new Set(stored.map(({ stack }) => stack))) {
      await workspace.engines[name].run([
        "state",
        "rm",
        ...stored.filter(({ stack }) => stack === name).map(({ address }) => address),
      ]);
    }
    return [stored.map(({ address }) => address), !lease.unfinished];
  });
}

/** Runs the engine on the user's terminal, with a stack's files, backend, credentials and variables. Gives its exit code. */
export async function openEngine(session: Session, stack: StackName, args: string[]): Promise<number> {
  const workspace = await Workspace.open(session);
  if (!workspace.hasBackend) throw new SlipwayError("There is no state yet.", { fix: "Run `slipway up` first." });
  const { cluster } = await readSituation(session, workspace);
  if (stack === "kubernetes") await workspace.readSecrets(cluster);
  const { program, folder, env } = await workspace.prepare(stack, cluster);
  return (
    (await execa(program, args, { cwd: folder, env, extendEnv: false, stdio: "inherit", reject: false })).exitCode ?? 1
  );
}
