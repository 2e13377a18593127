import type { V1Node } from "@kubernetes/client-node";
import { isReady } from "../../cloud/kubernetes.ts";
import { instanceOf, type LiveGroup } from "../../cloud/machines.ts";

/** On a node for which a roll adds an extra one: the group's size before that. It goes when the node and the extra size do. */
const SURGE = "slipway/size-before-surge";

/** An instance, with its node if it has joined. */
export interface Machine {
  id: string;
  stale: boolean;
  ready: boolean;
  node?: V1Node;
}

export function surgeMark(desired: number): object {
  return { metadata: { annotations: { [SURGE]: String(desired) } } };
}

function sizeBeforeSurge({ node }: Machine): number {
  return Number(node?.metadata?.annotations?.[SURGE] ?? Number.POSITIVE_INFINITY);
}

/** False where a stopped roll has added the extra node already. */
export function needsSurge(machine: Machine, desired: number): boolean {
  return desired <= sizeBeforeSurge(machine);
}

/** The first to go are those that are not Ready, then the one that a stopped roll was replacing, then the outdated. */
export function inRetirementOrder(
  { instances, desired }: Pick<LiveGroup, "instances" | "desired">,
  nodes: V1Node[],
): Machine[] {
  const byInstance = new Map(nodes.map((node) => [instanceOf(node), node]));
  const rank = (machine: Machine): number =>
    [!machine.ready, !needsSurge(machine, desired), machine.stale, true].indexOf(true);
  return instances
    .map((instance) => {
      const node = byInstance.get(instance.id);
      return { ...instance, node, ready: node !== undefined && isReady(node) };
    })
    .sort((a, b) => rank(a) - rank(b));
}
