import { findProblems } from "../checks/index.ts";
import { loadProject } from "../config/project.ts";
import type { ClusterConfig } from "../config/schema.ts";
import { offlineCluster, requireNoErrors } from "../checks/findings.ts";
import { explainFailure } from "../operations/context/failure.ts";
import type { Options } from "../operations/context/options.ts";
import { Session } from "../operations/context/session.ts";
import { storageOf, targetFor } from "./targets.ts";

/** Runs online work on a config's cluster. With `checked`, mistakes in the config are reported before anything is contacted. */
export async function connected<T>(
  input: string | ClusterConfig,
  options: Options,
  work: (session: Session) => Promise<T>,
  checked = false,
): Promise<T> {
  const project = await loadProject(input, options.cwd);
  if (checked)
    requireNoErrors(
      project,
      findProblems(await offlineCluster(project, storageOf(project, options).lockPath)).filter(({ online }) => !online),
    );
  const session = await Session.open(project, await targetFor(project, options), options);
  return work(session).catch((error) => Promise.reject(explainFailure(error)));
}
