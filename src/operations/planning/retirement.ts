import type { V1Node, V1Pod } from "@kubernetes/client-node";
import { isReady } from "../../cloud/kubernetes.ts";
import { instanceOf, type LiveGroup } from "../../cloud/machines.ts";
import type { NodeGroup } from "../../model/nodes.ts";

/** On a node for which a roll adds an extra one: the group's size before that. It goes when the node and the extra size do. */
const SURGE = "slipway/size-before-surge";

/** An instance, with its node if it has joined. */
export interface GroupInstance {
  id: string;
  stale: boolean;
  ready: boolean;
  node?: V1Node;
}

export function surgeMark(desired: number): object {
  return { metadata: { annotations: { [SURGE]: String(desired) } } };
}

function sizeBeforeSurge({ node }: GroupInstance): number {
  return Number(node?.metadata?.annotations?.[SURGE] ?? Number.POSITIVE_INFINITY);
}

/** False where a stopped roll has added the extra node already. */
export function needsSurge(machine: GroupInstance, desired: number): boolean {
  return desired <= sizeBeforeSurge(machine);
}

/** The first to go are those that are not Ready, then the one that a stopped roll was replacing, then the outdated. */
export function inRetirementOrder(
  { instances, desired }: Pick<LiveGroup, "instances" | "desired">,
  nodes: V1Node[],
): GroupInstance[] {
  const byInstance = new Map(nodes.map((node) => [instanceOf(node), node]));
  const rank = (machine: GroupInstance): number =>
    [!machine.ready, !needsSurge(machine, desired), machine.stale, true].indexOf(true);
  return instances
    .map((instance) => {
      const node = byInstance.get(instance.id);
      return { ...instance, node, ready: node !== undefined && isReady(node) };
    })
    .sort((a, b) => rank(a) - rank(b));
}

export function clamp(size: number, { min, max }: NodeGroup): number {
  return Math.min(Math.max(size, min), max);
}

/** How many instances the group's configured size has no room for. */
export function surplusCount(group: NodeGroup, { desired, instances }: LiveGroup): number {
  const size = group.desired ?? clamp(desired, group);
  return size < desired ? Math.max(0, instances.length - size) : 0;
}

export function nodesOf(machines: GroupInstance[]): V1Node[] {
  return machines.flatMap(({ node }) => node ?? []);
}

export function mustLeave({ metadata, status }: V1Pod): boolean {
  const boundToNode = metadata?.ownerReferences?.some(({ kind }) => kind === "DaemonSet" || kind === "Node");
  return !boundToNode && status?.phase !== "Succeeded" && status?.phase !== "Failed";
}
