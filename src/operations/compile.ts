import { findProblems } from "../checks/index.ts";
import type { Target } from "../cloud/target.ts";
import type { Finding } from "../config/finding.ts";
import type { Project } from "../config/project.ts";
import { compileStacks } from "../stacks/index.ts";
import type { Files } from "../terraform/stack.ts";
import { offlineCluster, requireNoErrors } from "../checks/findings.ts";

export interface Compiled {
  /** Each stack's files, by their paths. */
  aws: Files;
  /** Absent when there is nothing to put in the cluster. */
  kubernetes?: Files;
  findings: Finding[];
}

export async function compileProject(
  project: Project,
  { lockPath, state }: Pick<Target, "lockPath" | "state">,
): Promise<Compiled> {
  const cluster = await offlineCluster({ ...project, config: { ...project.config, state } }, lockPath);
  const findings = requireNoErrors(project, findProblems(cluster));
  const { aws, kubernetes } = compileStacks(cluster);
  return { aws: aws.files(), kubernetes: kubernetes.resources.size > 0 ? kubernetes.files() : undefined, findings };
}
