import { type Capacity, capacityOf } from "../estimate/capacity/index.ts";
import { type Cost, costOf } from "../estimate/cost/index.ts";
import { findProblems } from "./index.ts";
import { type Finding, FindingsError, type Problem, place } from "../config/finding.ts";
import { emptyLock, readLock } from "../config/lock.ts";
import type { Project } from "../config/project.ts";
import type { Cluster } from "../model/cluster.ts";
import { resolveCluster } from "../model/resolve.ts";

export interface CheckResult {
  ok: boolean;
  findings: Finding[];
  /** These two are absent when the config does not fit the schema. */
  cost?: Cost;
  capacity?: Capacity;
}

/** The cluster as far as it can be known without AWS. */
export async function offlineCluster(project: Project, lockPath: string): Promise<Cluster> {
  return resolveCluster({ ...project, lock: (await readLock(lockPath)) ?? emptyLock() });
}

/** Places problems in the config's files, without the warnings that it silences. */
export function findingsOf(project: Project, problems: Problem[]): Finding[] {
  const silenced = ({ rule, severity }: Problem): boolean =>
    severity === "warning" && project.config.ignoreWarnings.includes(rule);
  return place(
    problems.filter((problem) => !silenced(problem)),
    project.locate,
  );
}

/** Gives the warnings, and throws if there is any error. */
export function requireNoErrors(project: Project, problems: Problem[]): Finding[] {
  const findings = findingsOf(project, problems);
  if (findings.some(({ severity }) => severity === "error")) throw new FindingsError(findings);
  return findings;
}

export function checkCluster(project: Project, cluster: Cluster): Required<CheckResult> {
  const findings = findingsOf(project, findProblems(cluster));
  const ok = findings.every(({ severity }) => severity !== "error");
  return { ok, findings, cost: costOf(cluster), capacity: capacityOf(cluster) };
}
