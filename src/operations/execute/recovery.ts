import { Eks } from "../../cloud/eks.ts";
import type { Lease } from "../../cloud/lease.ts";
import type { Engine } from "../../engine/engine.ts";
import { EngineFailure } from "../../engine/messages.ts";
import type { Attributes, RawState } from "../../stacks/state.ts";
import { task } from "../../util/events.ts";
import type { Cluster } from "../../model/cluster.ts";
import { nonEmpty } from "../../util/values.ts";
import { waitFor } from "../../util/wait.ts";
import { NODE_GROUP } from "../planning/changes.ts";
import { findExisting } from "../observe/orphans.ts";
import { forgetRemadeTemplates } from "../remade-templates.ts";
import type { Session } from "../context/session.ts";
import type { Situation } from "../observe/states.ts";
import { withTemporaryGroups } from "../planning/temporary-groups.ts";
import type { Workspace } from "../context/workspace.ts";

const SETTLE_SECONDS = 90 * 60;
const BUSY = /^(CREATING|UPDATING|DELETING|PENDING)$/;

/** Makes the states usable again after a run that did not finish, once `read` has found them ours. It changes nothing in AWS. */
export async function recover(
  session: Session,
  workspace: Workspace,
  unfinished: Lease,
  read: () => Promise<unknown>,
): Promise<void> {
  await task(session.emit, `Picking up after the \`${unfinished.command}\` that did not finish`, async () => {
    await read();
    await settle(session);
    for (const name of workspace.prepared) {
      const engine = workspace.engines[name];
      await breakStateLock(engine, unfinished.host);
      await engine.pushStrandedState();
      const untainted = await withoutNeedlessTaints(session, engine);
      if (untainted) await engine.pushState(untainted);
      if (name === "aws") await forgetRemadeTemplates(session.aws, engine);
    }
  });
}

/** AWS goes on with what it was asked to do, and takes no other request for the same thing meanwhile. */
async function settle({ aws, config, signal }: Session): Promise<void> {
  if (config.controlPlane.type !== "eks") return;
  const eks = new Eks(aws, config.name);
  const quiet = async (): Promise<boolean> => {
    const cluster = await eks.cluster();
    if (cluster?.status !== "ACTIVE") return !BUSY.test(cluster?.status ?? "");
    const profiles = await Promise.all((await eks.fargateProfileNames()).map((name) => eks.fargateProfile(name)));
    const parts = [...(await eks.nodeGroups()), ...(await eks.addons()), ...profiles];
    return !parts.some((part) => BUSY.test(part?.status ?? "")) && !(await eks.isUpdating());
  };
  await waitFor(quiet, { seconds: SETTLE_SECONDS, signal });
}

/** Removes the engine's own lock, if there is one. With `host`, only if that machine took it. */
export async function breakStateLock(engine: Engine, host?: string): Promise<void> {
  // The engine names a lock only when it runs into it. This command takes the lock and then finds nothing to do.
  const failure = await engine
    .run(["untaint", "-no-color", "-allow-missing", "terraform_data.none"])
    .catch((error) => error);
  if (!(failure instanceof EngineFailure)) return;
  const [id, who] = [/\bID:\s+(\S+)/, /\bWho:\s+(\S+)/].map((pattern) => pattern.exec(failure.message)?.[1]);
  if (id && (!host || who?.endsWith(`@${host}`))) await engine.run(["force-unlock", "-force", id]);
}

/** The engine taints whatever it was waiting for when it was stopped, and would replace it however well it turned out. */
async function isHealthy({ aws, config }: Session, type: string, attributes: Attributes): Promise<boolean> {
  const eks = new Eks(aws, config.name);
  const readers: Record<string, () => Promise<{ status?: string } | undefined>> = {
    aws_eks_cluster: () => eks.cluster(),
    aws_eks_node_group: () => eks.nodeGroup(String(attributes.node_group_name)),
    aws_eks_addon: () => eks.addon(String(attributes.addon_name)),
    aws_eks_fargate_profile: () => eks.fargateProfile(String(attributes.fargate_profile_name)),
  };
  return !(await readers[type]?.())?.status?.endsWith("FAILED");
}

/** Gives the state with the healthy resources untainted, or nothing if there are none such. */
export async function withoutNeedlessTaints(session: Session, engine: Engine): Promise<RawState | undefined> {
  const state = await engine.pullState();
  let changed = false;
  for (const { type, instances } of state?.resources ?? []) {
    for (const instance of instances.filter(({ status }) => status === "tainted")) {
      // A group that the engine saw through to the end has an ARN, so its taint is the user's.
      if (NODE_GROUP.test(`${type}.`) && instance.attributes.arn) continue;
      if (!(await isHealthy(session, type, instance.attributes))) continue;
      instance.status = undefined;
      changed = true;
    }
  }
  return changed ? state : undefined;
}

/** Adds imports for what exists and is not in the state, so that it is not made a second time, and notes what is not ours. */
export async function withOrphans<T extends Situation>(
  session: Session,
  workspace: Workspace,
  situation: T,
): Promise<T> {
  const { states, live } = situation;
  const adopting = Object.entries(situation.cluster.lock.imports ?? {}).filter(
    ([address]) => !states.aws.resources.has(address),
  );
  const withImports = (imports: Record<string, string>): Cluster => ({
    ...situation.cluster,
    lock: { ...situation.cluster.lock, imports: nonEmpty({ ...Object.fromEntries(adopting), ...imports }) },
  });
  const cluster = withImports({});
  // Even with our tags, a cluster that no run of this state has begun is in some other state.
  if (live && !workspace.otherRun && states.aws.resources.size + adopting.length === 0)
    return { ...situation, cluster };
  const { imports, foreign } = await findExisting(
    session,
    cluster,
    workspace.compile(workspace.otherRun ? withTemporaryGroups(cluster) : cluster).aws,
    states.aws,
    workspace.otherRun,
  );
  return { ...situation, cluster: withImports(imports), foreign };
}
