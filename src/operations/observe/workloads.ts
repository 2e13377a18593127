import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { LeaseRecord } from "../../cloud/lease.ts";
import type { Release } from "../../cloud/releases.ts";
import type { Cluster } from "../../model/cluster.ts";
import { idOf, type KubeObject, nameOf } from "../../model/objects.ts";
import { isReleaseMark } from "../../stacks/kubernetes/marks.ts";
import { valueAt } from "../../util/values.ts";
import type { Comparison } from "../planning/changes.ts";
import { editsTo, isWatched } from "../planning/drift.ts";
import type { Storage } from "../planning/losses.ts";
import { type Holder, objectsToRead, planObjects, releaseKey } from "../planning/objects.ts";
import { isOurs } from "../planning/ownership.ts";
import type { KubernetesPlan, StackPlan } from "../planning/stack-plan.ts";
import type { Rendered } from "../planning/workload-changes.ts";
import { type Drift, type Workloads, workloadChanges } from "../planning/workload-changes.ts";
import { readReleases, recordedObjects, storedHolders, wantedHolders, withNamespaces } from "./holders.ts";

/** Import ids of the declared objects that exist and are not in the state. Whether they may be taken is decided later. */
export async function existingObjects(kubernetes: Kubernetes, comparison: Comparison): Promise<Record<string, string>> {
  const missing = wantedHolders(comparison).filter(({ address }) => !comparison.state.resources.has(address));
  const found = new Set((await kubernetes.readAll(missing.flatMap(({ objects }) => objects))).map(idOf));
  return Object.fromEntries(
    missing.flatMap(({ address, objects }) =>
      objects.filter((object) => found.has(idOf(object))).map((object) => [address, nameOf(object)]),
    ),
  );
}

export async function withObjects(
  kubernetes: Kubernetes | undefined,
  resources: StackPlan,
  rendered: Rendered,
  unfinished: LeaseRecord | undefined,
  targets: string[] | undefined,
): Promise<KubernetesPlan> {
  const workloads = await observeWorkloads(kubernetes, resources, rendered, unfinished);
  return { resources, changes: workloadChanges(resources.changes, workloads, targets), rendered, workloads };
}

async function observeWorkloads(
  kubernetes: Kubernetes | undefined,
  { comparison, changes }: StackPlan,
  rendered: Rendered,
  unfinished: LeaseRecord | undefined,
): Promise<Workloads> {
  const { cluster } = comparison;
  const actionOn = new Map(changes.map(({ address, action }) => [address, action]));
  const stored = storedHolders(comparison);
  const changing = wantedHolders(comparison).filter(({ address }) => actionOn.has(address));
  const releases = kubernetes ? await readReleases(kubernetes, [...stored, ...changing]) : new Map<string, Release>();
  const releaseOf = (holder: Holder): Release | undefined => releases.get(releaseKey(holder) ?? "");

  const unrecorded = changing.filter(
    (holder) => releaseOf(holder) && !stored.some((each) => releaseKey(each) === releaseKey(holder)),
  );
  const announced = unfinished?.intent?.creating ?? [];
  const foreign = unrecorded.filter((holder) => !isOwnRelease(cluster, releaseOf(holder) as Release, announced));

  const filled = (holder: Holder, objects?: KubeObject[] | string): Holder =>
    holder.release
      ? { ...holder, objects: Array.isArray(objects) ? objects : recordedObjects(releaseOf(holder)) }
      : holder;
  const had = [...stored, ...unrecorded].map((holder) => filled(holder));
  const wanted = changing.map((holder) => filled(holder, rendered.get(holder.address)));
  const placed = await withNamespaces(kubernetes, [...had, ...wanted]);
  const before = placed.slice(0, had.length);
  const holders = {
    before,
    after: [...before.filter(({ address }) => !actionOn.has(address)), ...placed.slice(had.length)],
    reinstalled: changing
      .filter(({ address, release }) => release && actionOn.get(address) === "replace")
      .map(({ address }) => address),
    ownReleases: [...before.flatMap((holder) => releaseKey(holder) ?? []), ...announced],
  };

  const watched = before
    .slice(0, stored.length)
    .filter((each) => releaseOf(each) && comparison.stack.resources.has(each.address));
  const toRead = [...objectsToRead(holders), ...watched.flatMap(({ objects }) => objects.filter(isWatched))];
  const found = (await kubernetes?.readAll(toRead)) ?? [];
  const live = new Map(found.map((object) => [idOf(object), object]));
  return {
    holders,
    objects: planObjects(cluster, holders, found),
    releases,
    foreign: foreign.map((holder) => ({
      holder,
      what: `The Helm release ${releaseKey(holder)}`,
      path: holder.path,
      marks: {},
      names: [holder.key, releaseKey(holder) as string, holder.release?.name as string],
    })),
    drift: new Map(
      watched.map((holder) => [holder.address, driftOf(comparison, holder, releaseOf(holder) as Release, live)]),
    ),
  };
}

/** Helm writes our mark only once an install has succeeded, so until then the lease must vouch for it. */
function isOwnRelease(cluster: Cluster, { namespace, name, revisions }: Release, announced: string[]): boolean {
  const deployed = revisions.find(({ record }) => record.info.status === "deployed");
  return isOurs(cluster, {
    hangsFromOurs: isReleaseMark(deployed?.record.info.description),
    announced: !deployed && announced.includes(`${namespace}/${name}`),
  });
}

function driftOf({ state }: Comparison, holder: Holder, release: Release, live: Map<string, KubeObject>): Drift {
  const { version, info } = release.revisions[0].record;
  const ours = valueAt(state.resources.get(holder.address)?.attributes, ["metadata", "revision"]);
  const compared = holder.objects.filter(isWatched).map((wanted) => {
    const now = live.get(idOf(wanted));
    return { wanted, live: now, lines: editsTo(wanted, now) };
  });
  return {
    lines: [
      ...(ours !== version && info.status === "deployed" ? [`revision ${version} is not Slipway's`] : []),
      ...compared.flatMap(({ lines }) => lines),
    ],
    edited: compared.flatMap(({ wanted, live, lines }) => (live && lines.length > 0 ? [{ wanted, live }] : [])),
  };
}

export async function readStorage(kubernetes: Kubernetes): Promise<Storage> {
  const [claims, volumes] = await Promise.all([
    kubernetes.list<Storage["claims"][number]>("v1", "PersistentVolumeClaim"),
    kubernetes.list<Storage["volumes"][number]>("v1", "PersistentVolume"),
  ]);
  return { claims, volumes };
}
