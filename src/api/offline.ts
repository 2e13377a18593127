import { FindingsError } from "../config/finding.ts";
import { loadProject, PartlyReadError, type Project } from "../config/project.ts";
import type { ClusterConfig } from "../config/schema.ts";
import { type CheckResult, checkCluster, offlineCluster } from "../checks/findings.ts";
import { type Compiled, compileProject } from "../operations/compile.ts";
import type { Options } from "../operations/context/options.ts";
import { storageOf } from "./targets.ts";

/** A config, or the path of a file with one. */
export type Input = ClusterConfig | string;
export type OfflineOptions = Pick<Options, "cwd" | "sandbox">;

/** Finds every mistake that the config shows by itself. */
export async function check(input: Input, options: OfflineOptions = {}): Promise<CheckResult> {
  const checked = async (project: Project): Promise<CheckResult> =>
    checkCluster(project, await offlineCluster(project, storageOf(project, options).lockPath));
  try {
    return await checked(await loadProject(input, options.cwd));
  } catch (error) {
    if (error instanceof PartlyReadError)
      return { ok: false, findings: error.with((await checked(error.project)).findings) };
    if (error instanceof FindingsError) return { ok: false, findings: error.findings };
    throw error;
  }
}

/** Gives the Terraform files. The same config and lock give the same bytes. */
export async function compile(input: Input, options: OfflineOptions = {}): Promise<Compiled> {
  const project = await loadProject(input, options.cwd);
  return compileProject(project, storageOf(project, options));
}

export interface Report extends Required<CheckResult> {
  /** One self-contained page. */
  html: string;
}

/** Draws any config that fits the schema, with its findings. */
export async function report(input: Input, options: OfflineOptions = {}): Promise<Report> {
  const project = await loadProject(input, options.cwd);
  const cluster = await offlineCluster(project, storageOf(project, options).lockPath);
  const result = checkCluster(project, cluster);
  const { reportAsHtml } = await import("../report/html/index.ts");
  return { ...result, html: reportAsHtml(cluster, result) };
}
