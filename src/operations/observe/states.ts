import { emptyLock, type Lock, readLock } from "../../config/lock.ts";
import { resolveCluster } from "../../model/resolve.ts";
import { EMPTY_STATE, type State } from "../../stacks/state.ts";
import { SlipwayError } from "../../util/errors.ts";
import { merge } from "../../util/values.ts";
import { type Session, wrongAccount } from "../context/session.ts";
import { stateOf, type Workspace } from "../context/workspace.ts";
import type { Observed } from "../planning/observed.ts";
import { anotherConfigs, clusterId, wasAppliedHere } from "./identity.ts";
import { withLock } from "./lock.ts";

/** It says how much proof is needed that the state is this config's: looking needs none. `previewing` is `building` for a plan. */
export type Purpose = "looking" | "previewing" | "building" | "changing";

export async function observeStates(
  session: Session,
  workspace: Workspace,
  purpose: Purpose,
  unfinished = workspace.otherRun,
): Promise<Observed> {
  const { caller, target } = session;
  const lockFile = await readLock(target.lockPath);
  if (lockFile?.account && lockFile.account !== caller.account)
    throw wrongAccount(caller, lockFile.account, "lock file");
  const ownLock = await forThisCluster(session, lockFile);
  const { imports = {}, ...own } = { ...(ownLock ?? emptyLock()), account: caller.account };
  const provisional = resolveCluster({ config: session.config, lock: own, attachments: session.project.attachments });
  const readAws = async (): Promise<State> => {
    const engine = await workspace.engineInUse("aws", provisional);
    // Mostly the lock file is complete, and then the engine can plan while the rest is still being read.
    if (purpose === "previewing" && !unfinished && own.zones.length > 0) engine?.planEarly();
    return stateOf(engine);
  };
  const [live, aws] = await Promise.all([session.platform.describe(), readAws()]);

  const owner = aws.applied?.config;
  if (owner && aws.resources.size > 0 && (owner.name !== provisional.name || owner.region !== provisional.region)) {
    throw new SlipwayError(`This state holds the cluster ${owner.name} in ${owner.region}, not ${provisional.name}.`, {
      key: "state",
      fix: "Give each cluster a state of its own.",
    });
  }

  const claim = {
    lockFile: ownLock,
    appliedHere: await wasAppliedHere(session),
    takenOver: purpose === "looking" || session.takeOver.includes(provisional.name),
    resuming: purpose === "building" || purpose === "previewing",
  };
  const id = clusterId(claim, aws, unfinished?.intent);
  if (id === false) throw anotherConfigs(session, ownLock);

  // Without its lock file, a cluster still keeps what was pinned. Which zones it is in is a fact, and only the state's counts.
  const applied = aws.applied?.lock;
  const lock = applied
    ? { ...merge(applied, own), zones: own.zones.length > applied.zones.length ? own.zones : applied.zones }
    : { ...own };
  lock.id = id;
  if (!live) lock.controlPlaneZones = undefined;
  const desired = withLock(provisional, lock);
  const kubernetes = aws.resources.size > 0 || live ? await workspace.state("kubernetes", desired) : EMPTY_STATE;
  const adopted = Object.fromEntries(Object.entries(imports).filter(([address]) => !aws.resources.has(address)));
  return {
    desired,
    states: { aws, kubernetes },
    live,
    lockFile,
    unfinished,
    adopted,
    orphans: {},
    foreign: [],
    findings: [],
  };
}

/** A new name or region means a new state, so without this check `up` would make a second cluster beside the first. */
async function forThisCluster(session: Session, lock: Lock | undefined): Promise<Lock | undefined> {
  const { name, region } = session.config;
  const { cluster: oldName = name, region: oldRegion = region } = lock ?? {};
  if (!lock || (oldName === name && oldRegion === region)) return lock;
  if (!(await session.describeOther(oldName, oldRegion))) return undefined;
  throw new SlipwayError(
    `This file made the cluster ${oldName} in ${oldRegion}, which still exists. A cluster cannot be renamed or moved.`,
    {
      key: oldName === name ? "region" : "name",
      fix: `Change it back. For a second cluster, use a file of another name.`,
    },
  );
}
