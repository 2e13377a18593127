import type { Cluster } from "../../model/cluster.ts";
import { fitName, identifier } from "../../model/names.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import { type Change, changeTo } from "../../stacks/change.ts";
import { compileStacks } from "../../stacks/index.ts";
import type { State } from "../../stacks/state.ts";
import type { Subject } from "../../terraform/stack.ts";
import type { Imports } from "../../terraform/state.ts";

/**
 * The engine replaces a group by deleting it first, since its successor has the same name. This copy takes its pods
 * meanwhile. It follows from the group alone, so the next run finds it again and nothing needs to be recorded.
 */
export function temporaryCopy(group: NodeGroup): NodeGroup {
  const id = temporaryId(group);
  return { ...group, key: id, id, name: `${fitName(group.name, 53)}-temporary`, label: `temporary ${group.label}` };
}

function temporaryId({ id }: NodeGroup): string {
  return `${id}_temporary`;
}

export function withTemporaryGroups(cluster: Cluster, groups: NodeGroup[] = cluster.nodeGroups): Cluster {
  return { ...cluster, nodeGroups: [...cluster.nodeGroups, ...groups.map(temporaryCopy)] };
}

/** The groups of whose copy a killed run made a part that the state does not have. */
export function withOrphanedCopy({ nodeGroups }: Cluster, orphans: Imports): NodeGroup[] {
  return nodeGroups.filter((group) => Object.keys(orphans).some((address) => address.includes(temporaryId(group))));
}

/** For what a stopped run left in the state and no config declares: a temporary group, or a successor whose edit was undone. */
export function strayGroupSubject(groups: NodeGroup[], address: string): Subject | undefined {
  for (const { key, label, path } of groups) {
    const found = new RegExp(`^aws_\\w+\\.(?:ssh_)?${identifier(key)}_[0-9a-f]{6}(_temporary)?(_|$)`).exec(address);
    if (found) return { label: `${found[1] ? "temporary" : "unused"} ${label}`, path };
  }
  return undefined;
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
    const details = ["takes the pods meanwhile, and is then removed"];
    return ([first, "delete"] as const).map((action) => changeTo("aws", address, action, subject, { details }));
  });
}
