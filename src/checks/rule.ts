import type { Path } from "../config/common.ts";
import type { Problem } from "../config/finding.ts";
import type { Cluster, EksCluster } from "../model/cluster.ts";

export type Complaint = Omit<Problem, "rule">;

export interface Rule<Subject> {
  name: string;
  /** One sentence for docs/checks.md. */
  about: string;
  find(subject: Subject): Problem[];
}

export function rule<Subject>(
  name: string,
  about: string,
  find: (subject: Subject) => Iterable<Complaint>,
): Rule<Subject> {
  return { name, about, find: (subject) => [...find(subject)].map((complaint) => ({ rule: name, ...complaint })) };
}

export function error(path: Path, message: string, fix: string): Complaint {
  return { severity: "error", path, message, fix };
}

export function warning(path: Path, message: string, fix: string): Complaint {
  return { severity: "warning", path, message, fix };
}

/** Our tables age. `plan` and `up` let this error through until AWS has been asked, and the lock can overrule it. */
export function unconfirmed(path: Path, message: string, fix: string): Complaint {
  return { ...error(path, message, fix), online: true };
}

/** A rule that says nothing about a self-managed control plane. */
export function eksRule(
  name: string,
  about: string,
  find: (cluster: EksCluster) => Iterable<Complaint>,
): Rule<Cluster> {
  return rule(name, about, (cluster: Cluster) => (cluster.kind === "eks" ? find(cluster) : []));
}
