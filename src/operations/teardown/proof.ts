import type { ControllerCreated } from "../../cloud/controller-created.ts";
import type { Cluster } from "../../model/cluster.ts";
import { isOurs } from "../planning/ownership.ts";

/** Another cluster of the same name, whose controllers tag what they make exactly as ours do. */
export interface Namesake {
  /** Like `the instance i-0abc`. */
  what: string;
  vpcId?: string;
  marks: Record<string, string>;
}

/** What is known about where the cluster stands. */
export interface Surroundings {
  vpcId: string;
  ownsVpc: boolean;
  /** When our control plane was made. Absent if it never was. */
  createdAt?: Date;
  namesakes: Namesake[];
  /** The ids of the volumes behind the cluster's PersistentVolumes. */
  mounted: string[];
}

/** kOps sets this tag on all that it makes. The EBS driver sets it too, but on volumes alone. */
export function hasKopsTag({ name, config }: Cluster, tags: Record<string, string>): boolean {
  return tags.KubernetesCluster === name && !config.tags.KubernetesCluster;
}

/**
 * Whether our cluster made a thing that is tagged with its name. The tag is only a name, so it counts where no other cluster
 * could have set it: in our own VPC or in our own lifetime, and with no namesake about.
 */
export function madeByOurCluster(cluster: Cluster, around: Surroundings, thing: ControllerCreated): boolean {
  const { vpcId, ownsVpc, createdAt, namesakes, mounted } = around;
  const inOurTime = createdAt !== undefined && (thing.createdAt ?? createdAt) >= createdAt;
  const hangsFromOurs =
    thing.kind === "volume"
      ? mounted.includes(thing.id) || (inOurTime && namesakes.length === 0)
      : (ownsVpc || inOurTime) && !hasKopsTag(cluster, thing.tags) && !namesakes.some((each) => each.vpcId === vpcId);
  return isOurs(cluster, { hangsFromOurs });
}
