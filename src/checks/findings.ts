import { type Finding, FindingsError, place, type RawFinding } from "../config/finding.ts";
import type { Project } from "../config/project.ts";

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
