import type { Path } from "../../util/path.ts";

/** AWS tags, or a Kubernetes object's labels and annotations. */
export type Marks = Record<string, string | undefined>;

/** Something that is in the place of one that the config wants, and that is not ours. */
export interface Foreign {
  /** Like `The role shop-api`. */
  what: string;
  /** The config key that wants its place. */
  path: Path;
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

/** Another cluster of the same name, whose controllers tag what they make exactly as ours do. */
export interface Namesake {
  /** Like `the instance i-0abc`. */
  what: string;
  vpcId?: string;
  marks: Record<string, string>;
}
