import { removeLogGroup } from "../cloud/controller-created.ts";
import type { Kubernetes } from "../cloud/kubernetes.ts";
import { readLogGroup } from "../cloud/live-cluster.ts";
import { SlipwayError } from "../util/errors.ts";
import type { Cluster } from "../model/cluster.ts";
import { titleOf as objectTitle } from "../model/objects.ts";
import { logGroupName } from "../stacks/aws/control-plane.ts";
import { unique } from "../util/values.ts";
import { applyStack } from "./execute/apply.ts";
import { type Comparison, compare, subjectOf } from "./planning/changes.ts";
import { requireNoErrors } from "../checks/findings.ts";
import { type Holding, holding } from "./context/lease.ts";
import { readStorage } from "./observe/workloads.ts";
import type { Options } from "./context/options.ts";
import { recover, withOrphans } from "./execute/recovery.ts";
import type { Session } from "./context/session.ts";
import { controlPlaneCreatedAt, ownsControlPlane, readSituation, type Situation } from "./observe/states.ts";
import { deleteOwners, ownersOfAwsResources } from "./teardown/in-cluster.ts";
import { findNamesakes } from "./observe/namesakes.ts";
import { teardownObstacles } from "./teardown/obstacles.ts";
import type { Surroundings } from "./teardown/proof.ts";
import { BY_KIND, Sweep, titleOf } from "./teardown/sweep.ts";
import { withOrphanedCopy, withTemporaryGroups } from "./planning/temporary-groups.ts";
import { Workspace } from "./context/workspace.ts";

export interface Teardown {
  cluster: string;
  region: string;
  account: string;
  goes: string[];
  stays: string[];
  /** A cluster of this name exists that is not this config's, and it stays. */
  namesake?: boolean;
}

export interface DownOptions extends Options {
  /** Asked before anything is removed. Without it, the teardown counts as approved. */
  confirm?: (teardown: Teardown) => boolean | Promise<boolean>;
  /** Also delete the volumes that hold the cluster's PersistentVolumes. */
  deleteVolumes?: boolean;
}

export interface DownResult {
  teardown: Teardown;
  /** False when it was declined. */
  applied: boolean;
}

const LOG_GROUP = "aws_cloudwatch_log_group.control_plane";

export async function down(session: Session, options: DownOptions): Promise<DownResult> {
  const workspace = await Workspace.open(session, "writing");
  return holding<DownResult>(session, workspace, "down", async (lease) => {
    const situation = await observe(session, workspace, lease);
    const { states, live } = situation;
    const cluster = withTemporaryGroups(situation.cluster, withOrphanedCopy(situation.cluster));
    const addresses = [...states.aws.resources.keys(), ...Object.keys(cluster.lock.imports ?? {})];
    const about = { cluster: cluster.name, region: cluster.region, account: session.caller.account };
    const isOurs = ownsControlPlane(situation);
    // The engine would delete the control plane that its state has by name.
    if (live && !isOurs && (addresses.length === 0 || addresses.includes("aws_eks_cluster.main")))
      throw new SlipwayError(
        `The cluster ${cluster.name} exists, and this state does not have it, so it was left alone.`,
        {
          key: "state",
          fix: `Remove it with the tool that made it${addresses.length > 0 ? ", or run `slipway forget aws_eks_cluster.main`" : ""}.`,
        },
      );
    if (addresses.length === 0 && !lease.unfinished)
      return [{ teardown: { ...about, goes: [], stays: [] }, applied: true }, true];

    const api = isOurs ? await usableApi(session, situation) : undefined;
    const owners = api && (await ownersOfAwsResources(api).catch(() => undefined));
    if (live && isOurs && !owners)
      session.note("The Kubernetes API cannot be used, so load balancers will be removed through AWS.");
    const around = await surroundingsOf(session, situation, lease, addresses, owners && api);
    const site = { aws: session.aws, cluster: cluster.name, vpcId: around.vpcId };
    requireNoErrors(session.project, await teardownObstacles(site, situation, around));

    // Another tool's cluster of this name writes to the log group of this name, whoever made it.
    const sharesLogs = Boolean(live) && !isOurs;
    const ownLogs = !sharesLogs && (addresses.includes(LOG_GROUP) || lease.unfinished?.intent?.logGroup !== undefined);
    const logGroup = logGroupName(cluster.name);
    const compiled = workspace.compile(cluster);
    const aws = compare("aws", cluster, compiled.aws, states.aws);
    const inCluster = compare("kubernetes", cluster, compiled.kubernetes, states.kubernetes);
    const sweep = new Sweep(session, cluster, around, options.deleteVolumes ?? false);
    const { goes, kept, unproven } = await sweep.list();
    const teardown: Teardown = {
      ...about,
      goes: unique([
        ...addresses.filter((address) => address !== LOG_GROUP).map((address) => subjectOf(aws, address).label),
        ...(ownLogs ? [`control plane logs, in ${logGroup}`] : []),
        ...[...states.kubernetes.resources.keys()].map((address) => subjectOf(inCluster, address).label),
        ...(owners?.flat().map(objectTitle) ?? []),
        ...goes.map(titleOf),
        ...(around.createdAt || around.ownsVpc ? Object.values(BY_KIND) : []),
      ]),
      stays: [
        ...kept.map(titleOf),
        ...staying(cluster, addresses, workspace),
        ...around.namesakes.slice(0, 1).map(({ what }) => `another cluster of this name (${what})`),
        ...unproven.map((thing) => `${titleOf(thing)}, which may be another cluster's`),
        ...(!ownLogs && (await readLogGroup(session.aws, logGroup)) ? [`the log group ${logGroup}`] : []),
      ],
      namesake: around.namesakes.length > 0 || undefined,
    };
    if (options.confirm && !(await options.confirm(teardown))) return [{ teardown, applied: false }, false];

    await lease.announce({
      clusterId: cluster.lock.id,
      createdAt: around.createdAt?.toISOString(),
      logGroup: ownLogs ? logGroup : undefined,
    });
    if (api && owners) await deleteOwners(session, api, owners);
    await sweep.requireNothingNew();
    await importOrphans(session, workspace, lease, aws);
    const engine = await workspace.prepare("aws", withoutImports(cluster));
    if (sharesLogs && addresses.includes(LOG_GROUP)) await engine.run(["state", "rm", LOG_GROUP]);
    const destroy = applyStack(
      session,
      lease,
      engine,
      aws,
      ["-destroy", "-auto-approve"],
      [...states.aws.resources.keys()],
    );
    await sweep.during(destroy, async () => !isOurs || !(await session.platform.describe()));
    // Nothing is uninstalled first: that would delete claims, and with them the volumes that are to stay.
    if ((await workspace.stateIfUsed("kubernetes", cluster)).resources.size > 0)
      await workspace.engines.kubernetes.editState((state) => Object.assign(state, { resources: [], outputs: {} }));
    await sweep.finish();
    // EKS may have brought it back.
    if (ownLogs) await removeLogGroup(session.aws, logGroup);
    return [{ teardown, applied: true }, true];
  });
}

function withoutImports(cluster: Cluster): Cluster {
  return { ...cluster, lock: { ...cluster.lock, imports: undefined } };
}

async function observe(session: Session, workspace: Workspace, { unfinished }: Holding): Promise<Situation> {
  const read = (): Promise<Situation> => readSituation(session, workspace);
  if (unfinished) await recover(session, workspace, unfinished, read);
  const found = await read();
  // What `adopt` listed and `up` has not taken over is not ours to remove.
  const situation = { ...found, cluster: withoutImports(found.cluster) };
  return unfinished ? withOrphans(session, workspace, situation) : situation;
}

async function usableApi(session: Session, { live }: Situation): Promise<Kubernetes | undefined> {
  const api = live?.connection && live.status !== "DELETING" ? await session.kubernetes() : undefined;
  return api && !(await api.unreachable()) ? api : undefined;
}

async function surroundingsOf(
  session: Session,
  situation: Situation,
  { unfinished }: Holding,
  addresses: string[],
  api: Kubernetes | undefined,
): Promise<Surroundings> {
  const earlier = unfinished?.intent?.createdAt;
  const createdAt =
    (earlier ? new Date(earlier) : controlPlaneCreatedAt(situation.states.aws)) ??
    (ownsControlPlane(situation) ? situation.live?.createdAt : undefined);
  const [namesakes, storage] = await Promise.all([
    findNamesakes(session, situation, createdAt),
    api && readStorage(api),
  ]);
  const mounted = storage?.volumes.flatMap(({ spec }) => spec?.csi?.volumeHandle ?? []) ?? [];
  return { vpcId: vpcOf(situation), ownsVpc: addresses.includes("aws_vpc.main"), createdAt, namesakes, mounted };
}

function vpcOf({ cluster, states }: Situation): string {
  return String(
    states.aws.resources.get("aws_vpc.main")?.attributes.id ??
      cluster.lock.imports?.["aws_vpc.main"] ??
      cluster.network.vpcId ??
      "vpc-00000000",
  );
}

function staying(
  { network, controlPlane: { secretsKey, role } }: Cluster,
  addresses: string[],
  { lease }: Workspace,
): string[] {
  return [
    ...(network.owned ? [] : [`the VPC ${network.vpcId} and its subnets`]),
    ...(role.existingArn ? [`the role ${role.name}`] : []),
    ...(typeof secretsKey === "string" ? [`the key ${secretsKey}`] : []),
    ...(typeof secretsKey === "object" && addresses.includes("aws_kms_key.secrets")
      ? [`the secrets key, for ${secretsKey.deletionWindowDays} more days`]
      : []),
    `the state bucket ${lease.Bucket}`,
  ];
}

/** The engine destroys only what its state has. */
async function importOrphans(
  session: Session,
  workspace: Workspace,
  lease: Holding,
  comparison: Comparison,
): Promise<void> {
  const targets = Object.keys(comparison.cluster.lock.imports ?? {});
  if (targets.length === 0) return;
  const engine = await workspace.prepare("aws", comparison.cluster);
  const what = ["-auto-approve", ...targets.map((address) => `-target=${address}`)];
  await applyStack(session, lease, engine, comparison, what, []);
}
