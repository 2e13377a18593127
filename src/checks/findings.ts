import { type Finding, FindingsError, place, type RawFinding } from "../config/finding.ts";
import type { Project } from "../config/project.ts";
import { type Capacity, capacityOf } from "../estimate/capacity/index.ts";
import { type Cost, costOf } from "../estimate/cost/index.ts";
import type { Cluster } from "../model/cluster.ts";
import { runRules } from "./index.ts";

/** Places findings in the config's files, without the warnings that it silences. */
export function findingsOf(project: Project, found: RawFinding[]): Finding[] {
  const silenced = ({ rule, severity }: RawFinding): boolean =>
    severity === "warning" && project.config.ignoreWarnings.includes(rule);
  return place(
    found.filter((each) => !silenced(each)),
    project.locate,
  );
}

/** Gives the warnings, and throws if there is any error. */
export function requireNoErrors(project: Project, found: RawFinding[]): Finding[] {
  const findings = findingsOf(project, found);
  if (findings.some(({ severity }) => severity === "error")) throw new FindingsError(findings);
  return findings;
}

export interface CheckResult {
  ok: boolean;
  findings: Finding[];
  /** These two are absent when the config does not fit the schema. */
  cost?: Cost;
  capacity?: Capacity;
}

export function checkCluster(project: Project, cluster: Cluster): Required<CheckResult> {
  const findings = findingsOf(project, runRules(cluster));
  const ok = findings.every(({ severity }) => severity !== "error");
  return { ok, findings, cost: costOf(cluster), capacity: capacityOf(cluster) };
}
