import type { Cluster } from "../../model/cluster.ts";
import { fitName, identifier } from "../../model/names.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import type { Subject } from "../../terraform/stack.ts";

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
export function withOrphanedCopy({ nodeGroups, lock }: Cluster): NodeGroup[] {
  const imports = Object.keys(lock.imports ?? {});
  return nodeGroups.filter((group) => imports.some((address) => address.includes(temporaryId(group))));
}

/** For what a stopped run left in the state and no config declares: a temporary group, or a successor whose edit was undone. */
export function strayGroupSubject(groups: NodeGroup[], address: string): Subject | undefined {
  for (const { key, label, path } of groups) {
    const found = new RegExp(`^aws_\\w+\\.(?:ssh_)?${identifier(key)}_[0-9a-f]{6}(_temporary)?(_|$)`).exec(address);
    if (found) return { label: `${found[1] ? "temporary" : "unused"} ${label}`, path };
  }
  return undefined;
}
