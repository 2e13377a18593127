import type { Namesake } from "../../checks/change/owners.ts";
import type { ControllerCreated } from "../../cloud/controller-created.ts";
import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Session } from "../context/session.ts";
import { findNamesakes, hasKopsTag } from "../observe/namesakes.ts";
import { readStorage } from "../observe/storage.ts";
import { controlPlaneCreatedAt, knownAddresses, type Observed, ownsControlPlane } from "../planning/observed.ts";
import { isOurs } from "../planning/ownership.ts";

export async function surroundingsOf(
  session: Session,
  observed: Observed,
  api: Kubernetes | undefined,
): Promise<Surroundings> {
  const earlier = observed.unfinished?.intent?.createdAt;
  const createdAt =
    (earlier ? new Date(earlier) : controlPlaneCreatedAt(observed.states.aws)) ??
    (ownsControlPlane(observed) ? observed.live?.createdAt : undefined);
  const [namesakes, storage] = await Promise.all([
    findNamesakes(session, observed, createdAt),
    api && readStorage(api),
  ]);
  const mounted = storage?.volumes.flatMap(({ spec }) => spec?.csi?.volumeHandle ?? []) ?? [];
  return {
    vpcId: vpcOf(observed),
    ownsVpc: knownAddresses(observed).includes("aws_vpc.main"),
    createdAt,
    namesakes,
    mounted,
  };
}

function vpcOf({ desired, states, orphans }: Observed): string {
  return String(
    states.aws.resources.get("aws_vpc.main")?.attributes.id ??
      orphans["aws_vpc.main"] ??
      desired.network.vpcId ??
      "vpc-00000000",
  );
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
