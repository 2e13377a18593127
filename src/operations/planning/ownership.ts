import type { Marks } from "../../checks/change/owners.ts";
import type { Cluster } from "../../model/cluster.ts";
import { CLUSTER_TAG, ID_TAG, OBJECT_MARK } from "../../model/names.ts";

/** All that can speak for a thing being this cluster's. Its name is not among it. */
export interface Evidence {
  inState?: boolean;
  marks?: Marks;
  /** It is a part of, or was made by, something that is proven ours. */
  hangsFromOurs?: boolean;
  /** An unfinished run found nothing in its place, and wrote in the lease that it would make it. */
  announced?: boolean;
}

export type Owner = Pick<Cluster, "name" | "lock">;

/** The one place that decides whether Slipway may import, change or delete a thing, in AWS or in Kubernetes. */
export function isOurs({ name, lock }: Owner, { inState, marks = {}, hangsFromOurs, announced }: Evidence): boolean {
  // Two clusters can share a name, in two regions or two states. The id tells them apart.
  const tagged = marks[CLUSTER_TAG] === name && marks[ID_TAG] === lock.id;
  return Boolean(inState || tagged || marks[OBJECT_MARK] === name || hangsFromOurs || announced);
}
