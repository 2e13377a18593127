import type {
  V1PersistentVolume,
  V1PersistentVolumeClaim,
  V1StatefulSet,
  V1StatefulSetSpec,
} from "@kubernetes/client-node";
import { groupOf, idOf, isClaim, isKind, type KubeObject, nameOf } from "../../model/objects.ts";
import type { Holder } from "./objects.ts";

export interface Storage {
  claims: V1PersistentVolumeClaim[];
  volumes: V1PersistentVolume[];
  /** By uid: what owns a claim, what owns that, and so on. */
  owners?: Map<string | undefined, KubeObject>;
}

/** What goes with an object of a kind that holds data. */
export function dataInObject(object: KubeObject): string | undefined {
  if (isClaim(object)) return "the data in its volume";
  if (isKind(object, "PersistentVolume")) return "its data";
  if (isKind(object, "Namespace")) return "everything in it";
  if (isKind(object, "CustomResourceDefinition", "apiextensions.k8s.io")) return "every object of that kind";
  if (groupOf(object) === "snapshot.storage.k8s.io" && object.kind !== "VolumeSnapshotClass") return "its snapshot";
  return groupOf(object).endsWith(".services.k8s.aws") ? "what ACK made for it in AWS" : undefined;
}

/** Kubernetes deletes a claim with its namespace or any of its owners, and an operator's objects with their CRD. */
export function claimsThatGoWith(object: KubeObject, { claims, owners }: Storage): V1PersistentVolumeClaim[] {
  if (isKind(object, "Namespace")) return claims.filter(({ metadata }) => metadata?.namespace === nameOf(object));
  const { names, group } = (object as { spec?: { names?: { kind: string }; group?: string } }).spec ?? {};
  // A set owns its claims from the moment that it has this policy, which its controller may not have seen yet.
  const deletesClaims = (object as V1StatefulSet).spec?.persistentVolumeClaimRetentionPolicy?.whenDeleted === "Delete";
  return claims.filter((claim) => {
    const chain = new Set(claim.metadata?.ownerReferences);
    for (const { uid } of chain)
      for (const above of owners?.get(uid)?.metadata?.ownerReferences ?? []) chain.add(above);
    const isOwned = [...chain].some(
      (owner) => owner.uid === object.metadata?.uid || (names && isKind(owner, names.kind, group)),
    );
    return isOwned || (deletesClaims && ordinalIn(object, claim) !== undefined);
  });
}

function ordinalIn(
  { metadata, spec }: KubeObject & Pick<V1StatefulSet, "spec">,
  claim: V1PersistentVolumeClaim,
): number | undefined {
  const [, stem, ordinal] = /^(.*)-(\d+)$/.exec(nameOf(claim)) ?? [];
  const isOwn = spec?.volumeClaimTemplates?.some(
    (each) => stem === `${metadata?.namespace}/${each.metadata?.name}-${metadata?.name}`,
  );
  return isOwn ? Number(ordinal) : undefined;
}

/** A StatefulSet that deletes the claims of the pods that it ends, with the ordinals of those that this run ends. */
export interface ScaledSet {
  holder: Holder;
  set: KubeObject;
  ending: number[];
}

/** `found` has the sets as they are now. Of a chart that does not render, any pod may end. */
export function scaledSets(holder: Holder, unrendered: boolean, found: KubeObject[]): ScaledSet[] {
  const ordinals = ({ ordinals, replicas = 1 }: Partial<V1StatefulSetSpec> = {}): number[] =>
    Array.from({ length: replicas ?? 1 }, (_, index) => (ordinals?.start ?? 0) + index);
  return holder.objects
    .filter((object) => isKind(object, "StatefulSet", "apps"))
    .flatMap((set) => {
      const [now, wanted] = [found.find((each) => idOf(each) === idOf(set)), set].map(
        (each) => (each as V1StatefulSet | undefined)?.spec,
      );
      const next = { ...now, ...wanted };
      if (!now || next.persistentVolumeClaimRetentionPolicy?.whenScaled !== "Delete") return [];
      const ending = ordinals(now).filter((ordinal) => unrendered || !ordinals(next).includes(ordinal));
      return ending.length > 0 ? [{ holder, set, ending }] : [];
    });
}

export function claimsScaledAway({ set, ending }: ScaledSet, { claims }: Storage): V1PersistentVolumeClaim[] {
  return claims.filter((claim) => ending.includes(ordinalIn(set, claim) ?? -1));
}
