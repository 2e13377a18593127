import type { V1Node } from "@kubernetes/client-node";
import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { endInstance, type GroupName, type LiveGroup, readGroup, resizeGroup, type Size } from "../../cloud/machines.ts";
import { formatPath } from "../../config/common.ts";
import type { State } from "../../stacks/state.ts";
import { absentOn } from "../../util/errors.ts";
import { task } from "../../util/events.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { unique } from "../../util/values.ts";
import { type Change, NODE_GROUP } from "../planning/changes.ts";
import { unmark } from "../execute/cordons.ts";
import { drain } from "../execute/drain.ts";
import { nodesReady } from "../execute/gates.ts";
import { inRetirementOrder, type Machine } from "../planning/retirement.ts";
import type { Session } from "../context/session.ts";

export const RESIZE_SECONDS = 30 * 60;

export function addressOf({ managed, id }: NodeGroup): string {
  return `${managed ? "aws_eks_node_group" : "aws_autoscaling_group"}.${id}`;
}

export function groupChanges(changes: Change[], ...actions: Change["action"][]): Change[] {
  return changes.filter(
    ({ action, address, key }) =>
      actions.includes(action) && NODE_GROUP.test(address) && !key.startsWith("controlPlane"),
  );
}

export function storedGroup(state: State, address: string): GroupName {
  const { node_group_name, name } = state.resources.get(address)?.attributes ?? {};
  return { name: String(node_group_name ?? name), managed: node_group_name !== undefined };
}

export function clamp(size: number, { min, max }: NodeGroup): number {
  return Math.min(Math.max(size, min), max);
}

/** A group's size, and its machines in the order in which they should go. */
export async function readMachines(
  { aws, config }: Session,
  kubernetes: Kubernetes | undefined,
  group: GroupName,
): Promise<(Size & { machines: Machine[] }) | undefined> {
  const [live, nodes] = await Promise.all([readGroup(aws, config.name, group), kubernetes?.nodes() ?? []]);
  return live && { ...live, machines: inRetirementOrder(live, nodes) };
}

export function nodesOf(machines: Machine[]): V1Node[] {
  return machines.flatMap(({ node }) => node ?? []);
}

/** How many instances the group's configured size has no room for. */
export function surplusCount(group: NodeGroup, { desired, instances }: LiveGroup): number {
  const size = group.desired ?? clamp(desired, group);
  return size < desired ? Math.max(0, instances.length - size) : 0;
}

/** Asks the API only if there is a surplus, since this run may be the one that gives the caller access. */
export async function readSurplus(
  { aws, config }: Session,
  kubernetes: Kubernetes,
  group: NodeGroup,
): Promise<Machine[]> {
  const live = await readGroup(aws, config.name, group);
  const count = live && surplusCount(group, live);
  return count ? inRetirementOrder(live, await kubernetes.nodes()).slice(0, count) : [];
}

/**
 * The size that each new group starts at, by key: that of the group it replaces, or the pods of an autoscaled group would
 * not fit. New groups with no namesake share the nodes of the groups that go with none, which covers a rename.
 */
export async function liveSizes(
  { aws }: Session,
  cluster: Cluster,
  state: State,
  changes: Change[],
): Promise<Map<string, number>> {
  const sizeOf = async ({ key, address }: Change): Promise<[string, number]> => [
    key,
    (await readGroup(aws, cluster.name, storedGroup(state, address)))?.desired ?? 0,
  ];
  // Of a group and its temporary copy, the larger counts.
  const sizes = await Promise.all(groupChanges(changes, "delete", "replace").map(sizeOf));
  const leaving = new Map(sizes.sort(([, a], [, b]) => a - b));
  const added = cluster.nodeGroups.filter((group) =>
    groupChanges(changes, "create", "replace").some(({ address }) => address === addressOf(group)),
  );
  const heirs = added.filter(({ path }) => !leaving.has(formatPath(path)));
  const unclaimed = [...leaving]
    .filter(([key]) => !added.some(({ path }) => formatPath(path) === key))
    .reduce((sum, [, size]) => sum + size, 0);
  return new Map(
    added.map((group) => [
      group.key,
      group.desired ?? clamp(leaving.get(formatPath(group.path)) ?? Math.ceil(unclaimed / heirs.length), group),
    ]),
  );
}

/**
 * AWS refuses bounds that leave out the live size, so that size is brought inside them first. The nodes that a smaller
 * size ends are drained, which AWS would not do. Gives whether it changed anything.
 */
export async function clampSizes(
  session: Session,
  kubernetes: Kubernetes | undefined,
  cluster: Cluster,
  updated: string[],
  force?: boolean,
): Promise<boolean> {
  const { aws, emit, signal } = session;
  let changed = false;
  for (const group of cluster.nodeGroups.filter((each) => updated.includes(addressOf(each)))) {
    const live = await readGroup(aws, cluster.name, group);
    const desired = group.desired ?? clamp(live?.desired ?? 0, group);
    if (!live || desired === live.desired || (desired > live.desired && group.desired !== undefined)) continue;
    changed = true;
    await task(emit, `Bringing ${group.label} from ${live.desired} to ${desired} nodes`, async () => {
      const resize = (size: number): Promise<void> =>
        resizeGroup(
          aws,
          cluster.name,
          group,
          { min: Math.min(group.min, size), max: Math.max(group.max, size), desired: size },
          { seconds: RESIZE_SECONDS, signal },
        );
      const surplus = kubernetes ? await readSurplus(session, kubernetes, group) : [];
      if (kubernetes && surplus.length > 0) {
        if (live.min > desired) await resize(live.desired);
        await retire(session, kubernetes, surplus, { shrink: true, force });
      }
      await resize(desired);
    });
  }
  return changed;
}

/** Drains the machines and ends them. With `shrink`, their group starts none in their place. */
export async function retire(
  session: Session,
  kubernetes: Kubernetes,
  machines: Machine[],
  { shrink, force }: { shrink: boolean; force?: boolean },
): Promise<void> {
  await drain(session, kubernetes, nodesOf(machines), force);
  for (const { id } of machines) await endInstance(session.aws, id, shrink);
  await unmark(kubernetes, nodesOf(machines));
}

/**
 * EKS ends a deleted group's nodes after five minutes whatever their budgets say, and Auto Scaling at once. So they are
 * drained first, once the groups that stay are Ready. Gives the drained nodes.
 */
export async function vacateGroups(
  session: Session,
  kubernetes: Kubernetes,
  cluster: Cluster,
  state: State,
  leaving: Change[],
  force?: boolean,
): Promise<V1Node[]> {
  await nodesReady(
    session,
    kubernetes,
    cluster.nodeGroups.filter(
      (group) => state.resources.has(addressOf(group)) && !leaving.some(({ address }) => address === addressOf(group)),
    ),
  );
  const labels = unique(leaving.map(({ label }) => label));
  return task(session.emit, `Moving pods off the old nodes of ${labels.join(" and ")}`, async () => {
    const nodes: V1Node[] = [];
    for (const group of leaving.map(({ address }) => storedGroup(state, address))) {
      await freeze(session, group);
      nodes.push(...nodesOf((await readMachines(session, kubernetes, group))?.machines ?? []));
    }
    await drain(session, kubernetes, nodes, force);
    return nodes;
  });
}

/** Or an autoscaler would grow the old group for the very pods that are evicted from it. */
async function freeze({ aws, config, signal }: Session, group: GroupName): Promise<void> {
  const { min = 0, max = 0, desired = 0 } = (await readGroup(aws, config.name, group)) ?? {};
  if (desired === 0 || max <= desired) return;
  // AWS may refuse any update to a broken group, which is no reason to keep it.
  await resizeGroup(aws, config.name, group, { min, max: desired, desired }, { seconds: RESIZE_SECONDS, signal }).catch(
    absentOn("InvalidParameterException", "InvalidRequestException", "ResourceInUseException", "ValidationError"),
  );
}
