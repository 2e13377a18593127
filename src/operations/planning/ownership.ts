import type { Cluster } from "../../model/cluster.ts";
import { CLUSTER_TAG, ID_TAG, OBJECT_MARK } from "../../model/names.ts";

/** AWS tags, or a Kubernetes object's labels and annotations. */
export type Marks = Record<string, string | undefined>;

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

/** Something that is in the place of one that the config wants, and that is not ours. */
export interface Foreign {
  /** Like `The role shop-api`. */
  what: string;
  /** The config key that wants its place. */
  key: string;
  marks: Marks;
  /** What `--take-over` may call it. Empty where it cannot be taken over. */
  names: string[];
}

const OWNER_MARKS: [key: RegExp, whose: (value: string) => string][] = [
  [/^slipway[:/]cluster$/, (name) => `another Slipway cluster, named ${name}`],
  [/^alpha\.eksctl\.io\/cluster-name$/, (name) => `the eksctl cluster ${name}`],
  [/^aws:cloudformation:stack-name$/, (name) => `the CloudFormation stack ${name}`],
  [/^KubernetesCluster$/, (name) => `the kOps cluster ${name}`],
  [/^meta\.helm\.sh\/release-name$/, (name) => `the Helm release ${name}`],
  [/^argocd\.argoproj\.io\/(tracking-id|instance)$/, (id) => `the Argo CD application ${id.split(":")[0]}`],
  [/^kustomize\.toolkit\.fluxcd\.io\/name$/, (name) => `the Flux kustomization ${name}`],
  [/^(owner|team|managed-?by|app\.kubernetes\.io\/managed-by)$/i, (name) => name],
];

/** Whose a foreign thing is, where its marks tell. */
export function whoseIs(marks: Marks): string | undefined {
  const told = OWNER_MARKS.flatMap(([pattern, whose]) =>
    Object.entries(marks).flatMap(([key, value]) => (value && pattern.test(key) ? [whose(value)] : [])),
  );
  return told[0];
}

export function isNamed({ names }: { names: string[] }, given: string[] = []): boolean {
  return names.some((name) => given.includes(name));
}
