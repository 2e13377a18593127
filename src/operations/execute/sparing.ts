import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { idOf, type KubeObject } from "../../model/objects.ts";
import { claimsThatGoWith, dataInObject, type Storage } from "../planning/claims.ts";
import { type Holder, KEEP_POLICY } from "../planning/objects.ts";
import type { KubernetesPlan } from "../planning/stack-plan.ts";

/** A chart can render to other objects in the cluster than it did for the plan. Helm spares what has this annotation. */
export async function sparing(
  kubernetes: Kubernetes,
  plan: KubernetesPlan,
  storage: Storage,
  work: () => Promise<void>,
): Promise<void> {
  const { holders, objects } = plan.workloads;
  const named = new Set(objects.filter(({ action }) => action === "delete").map(({ object }) => idOf(object)));
  const isChangedChart = ({ release, key, address }: Holder): boolean =>
    release !== undefined && key !== "manifests" && plan.changes.some((change) => change.address === address);
  const owners = new Set([...(storage.owners?.values() ?? [])].map(idOf));
  const holdsData = (object: KubeObject): unknown =>
    dataInObject(object) || owners.has(idOf(object)) || claimsThatGoWith(object, storage).length;
  const atRisk = [
    ...holders.before.filter(isChangedChart).flatMap((holder) => holder.objects.filter(holdsData)),
    ...objects.filter(({ to }) => to.some(isChangedChart)).map(({ object }) => object),
  ].filter((object) => !named.has(idOf(object)));
  const keeps = ({ metadata }: KubeObject): boolean => metadata?.annotations?.[KEEP_POLICY] !== undefined;
  const keptByChart = new Set(holders.after.flatMap((holder) => holder.objects.filter(keeps).map(idOf)));
  const bare = (await kubernetes.readAll(atRisk)).filter((object) => !keeps(object));
  const annotate = (list: KubeObject[], value: string | null): Promise<unknown> =>
    Promise.all(
      list.map((object) => kubernetes.patch(object, { metadata: { annotations: { [KEEP_POLICY]: value } } })),
    );
  await annotate(bare, "keep");
  const lift = (): Promise<unknown> =>
    annotate(
      bare.filter((object) => !keptByChart.has(idOf(object))),
      null,
    );
  // If they cannot be lifted they stay, which is safe.
  await work().finally(() => lift().catch(() => {}));
}
