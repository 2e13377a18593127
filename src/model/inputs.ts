import type { Attachments } from "../config/attachments.ts";
import type { Lock } from "../config/lock.ts";
import type { Config } from "../config/schema.ts";

/** The Kubernetes version of each part. They differ only in the middle of an upgrade. */
export interface Versions {
  controlPlane: string;
  nodes: string;
  addons: string;
}

/** All that a cluster is decided from. */
export interface Inputs<C extends Config = Config> {
  config: C;
  lock: Lock;
  attachments: Attachments;
  versions?: Versions;
}

export function versionsOf({ config: { version }, versions }: Inputs): Versions {
  return versions ?? { controlPlane: version, nodes: version, addons: version };
}
