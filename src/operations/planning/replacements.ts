import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { formatPath } from "../../config/common.ts";
import type { State } from "../../stacks/state.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { compileStacks } from "../../stacks/index.ts";
import type { Change } from "./changes.ts";
import { addressOf, readMachines } from "../observe/nodes.ts";
import type { Session } from "../context/session.ts";
import { withOrphanedCopy, withTemporaryGroups } from "./temporary-groups.ts";

/** The groups that the engine would delete and make again at the same address. */
export function replacedGroups({ nodeGroups }: Cluster, changes: Change[]): NodeGroup[] {
  return nodeGroups.filter((group) =>
    changes.some(({ action, address }) => action === "replace" && address === addressOf(group)),
  );
}

/** Whether a resource of one of these types is replaced. */
export function replaces(changes: Change[], ...types: string[]): boolean {
  return changes.some(
    ({ action, address }) => action === "replace" && types.some((type) => address.startsWith(`${type}.`)),
  );
}

/** The groups that need a temporary copy in this run. One with no Ready node has no pods to move. */
export async function groupsToCopy(
  session: Session,
  kubernetes: Kubernetes | undefined,
  cluster: Cluster,
  changes: Change[],
): Promise<NodeGroup[]> {
  const groups = new Set(withOrphanedCopy(cluster));
  // A copy would stand on the very thing that has to go.
  if (replaces(changes, "aws_eks_cluster", "aws_vpc", "aws_subnet")) return [...groups];
  for (const group of replacedGroups(cluster, changes)) {
    const { machines = [] } = (await readMachines(session, kubernetes, group)) ?? {};
    if (machines.some(({ ready }) => ready || !kubernetes)) groups.add(group);
  }
  return [...groups];
}

/** Each resource of the copies is made, or brought up to date if an earlier run made it, and is then deleted. */
export function copyChanges(cluster: Cluster, groups: NodeGroup[], state: State): Change[] {
  if (groups.length === 0) return [];
  const own = compileStacks(cluster).aws.resources;
  const added = [...compileStacks(withTemporaryGroups(cluster, groups)).aws.resources].filter(
    ([address]) => !own.has(address),
  );
  return added.flatMap(([address, { subject }]) => {
    const stored = state.resources.get(address);
    const first = stored?.tainted ? "replace" : stored ? "update" : "create";
    return ([first, "delete"] as const).map((action) => ({
      stack: "aws",
      address,
      action,
      label: subject.label,
      key: formatPath(subject.path),
      details: ["takes the pods meanwhile, and is then removed"],
      drift: [],
      restartsNodes: false,
    }));
  });
}
