import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { readGroup, resizeGroup } from "../../cloud/machines.ts";
import { formatPath } from "../../config/common.ts";
import { task } from "../../util/events.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import type { Change } from "../planning/changes.ts";
import { nodesReady } from "./gates.ts";
import { addressOf, clamp, RESIZE_SECONDS, readMachines, retire } from "../observe/nodes.ts";
import { needsSurge, surgeMark } from "../planning/retirement.ts";
import type { Session } from "../context/session.ts";

/** Unmanaged groups whose instances are behind their launch template. Terraform alone would leave them so. */
export async function staleGroups({ aws }: Session, cluster: Cluster): Promise<Change[]> {
  const found = cluster.nodeGroups
    .filter(({ managed }) => !managed)
    .map(async (group): Promise<Change[]> => {
      const stale = (await readGroup(aws, cluster.name, group))?.instances.filter((instance) => instance.stale).length;
      const about = {
        stack: "aws",
        address: addressOf(group),
        label: group.label,
        key: formatPath(group.path),
      } as const;
      return stale
        ? [
            {
              ...about,
              action: "roll",
              details: [`${stale} running on older settings`],
              drift: [],
              restartsNodes: true,
            },
          ]
        : [];
    });
  return (await Promise.all(found)).flat();
}

/** One node at a time: a new one joins before an old one is drained. */
export async function rollGroups(
  session: Session,
  kubernetes: Kubernetes,
  groups: NodeGroup[],
  force?: boolean,
): Promise<void> {
  for (const group of groups.filter(({ managed }) => !managed)) {
    for (let more = true; more; ) more = await replaceOne(session, kubernetes, group, force);
  }
}

/** Gives whether there was a machine on older settings. */
async function replaceOne(
  session: Session,
  kubernetes: Kubernetes,
  group: NodeGroup,
  force?: boolean,
): Promise<boolean> {
  const { aws, config, emit, signal } = session;
  const resize = (max: number, desired: number): Promise<void> =>
    resizeGroup(aws, config.name, group, { min: group.min, max, desired }, { seconds: RESIZE_SECONDS, signal });
  const { desired = 0, machines = [] } = (await readMachines(session, kubernetes, group)) ?? {};
  const old = machines.find(({ stale }) => stale);
  if (!old) return false;
  await task(emit, `Replacing ${old.id} in ${group.label}`, async () => {
    // It serves no pods, and a wait for the group to be Ready would be a wait for it.
    if (!old.node || !old.ready) return retire(session, kubernetes, [old], { shrink: false, force });
    if (needsSurge(old, desired)) {
      await kubernetes.patch(old.node, surgeMark(desired));
      await resize(Math.max(group.max, desired + 1), desired + 1);
    }
    await nodesReady(session, kubernetes, [group]);
    await retire(session, kubernetes, [old], { shrink: true, force });
    await resize(group.max, clamp((await readGroup(aws, config.name, group))?.desired ?? desired, group));
  });
  return true;
}
