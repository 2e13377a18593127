import { isClaim, type KubeObject, nameOf } from "../../model/objects.ts";
import type { Change } from "../../stacks/change.ts";
import { valueAt } from "../../util/values.ts";
import type { Storage } from "./claims.ts";
import { type Holder, releaseKey } from "./objects.ts";
import type { Workloads } from "./workload-changes.ts";

export interface Precautions {
  /** By address: how Helm must go about a release in this run alone. */
  arguments: Map<string, { wait?: false; atomic?: false; take_ownership?: true }>;
  /** The objects of the changed releases that Helm does not wait for, so that Slipway must. */
  unwaited: KubeObject[];
  /** Those of the unchanged releases too, for after a run that may have stopped while it waited. */
  everyUnwaited: KubeObject[];
}

export function precautionsFor(
  changes: Change[],
  { holders, objects, releases }: Workloads,
  { claims }: Storage,
  waits: (holder: Holder) => boolean,
): Precautions {
  const bound = new Set(claims.filter(({ status }) => status?.phase === "Bound").map(nameOf));
  const all = holders.after.filter(({ release }) => release);
  const changed = all.filter(({ address }) => changes.some((change) => change.address === address));
  const isInstall = (holder: Holder): boolean =>
    holders.reinstalled.includes(holder.address) ||
    !releases.get(releaseKey(holder) as string)?.revisions.some(({ record }) => record.info.status === "deployed");
  const waitsInVain = (holder: Holder): boolean => waits(holder) && hasIdleClaim(holder, bound);

  const entries = changed.flatMap((holder) => {
    // Helm rolls a failed install back by uninstalling, which would delete what was there before it.
    const inherits = isInstall(holder) && objects.some(({ to }) => to.includes(holder));
    const args = {
      ...(inherits && ({ atomic: false, take_ownership: true } as const)),
      ...(waitsInVain(holder) && ({ atomic: false, wait: false } as const)),
    };
    return Object.keys(args).length > 0 ? [[holder.address, args] as const] : [];
  });
  const unwaited = (holders: Holder[]): KubeObject[] =>
    holders
      .filter((holder) => waitsInVain(holder) || (holder.key === "manifests" && !waits(holder)))
      .flatMap((holder) => holder.objects);
  return { arguments: new Map(entries), unwaited: unwaited(changed), everyUnwaited: unwaited(all) };
}

/** Most claims are not bound until a pod uses them, and Helm would wait for that to the end of its time. */
function hasIdleClaim({ objects }: Holder, bound: Set<string>): boolean {
  const mounted = objects.flatMap((object) => {
    const pod = object.kind === "Pod" ? ["spec"] : ["spec", "template", "spec"];
    const volumes = valueAt(object, ["spec", "replicas"]) === 0 ? [] : valueAt(object, [...pod, "volumes"]);
    return [volumes].flat().map((volume) => valueAt(volume, ["persistentVolumeClaim", "claimName"]));
  });
  return objects.some(
    (object) => isClaim(object) && !bound.has(nameOf(object)) && !mounted.includes(object.metadata?.name),
  );
}
