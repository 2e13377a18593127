import { emptyLock } from "../../src/config/lock.ts";
import { loadProject } from "../../src/config/project.ts";
import { resolveCluster } from "../../src/model/resolve.ts";
import { merge } from "../../src/util/values.ts";
import { MINIMAL } from "./folder.ts";

/** The model of the minimal cluster with these settings merged over it. */
export async function clusterWith(settings = {}, lock = {}) {
  return resolveCluster({ ...(await loadProject(merge(MINIMAL, settings))), lock: { ...emptyLock(), ...lock } });
}
