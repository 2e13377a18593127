import type { Namesake } from "../../checks/change/owners.ts";
import { tagsOf } from "../../cloud/aws.ts";
import { Eks } from "../../cloud/eks.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Session } from "../context/session.ts";
import { type Observed, ownsControlPlane } from "../planning/observed.ts";
import { isOurs } from "../planning/ownership.ts";

const CONTROL_PLANE_TAGS = ["k8s.io/role/control-plane", "k8s.io/role/master"];

/** `createdAt` is our control plane's. Nodes that someone has joined to our cluster by hand are no sign of another. */
export async function findNamesakes({ aws }: Session, observed: Observed, createdAt?: Date): Promise<Namesake[]> {
  const cluster = observed.desired;
  const { readTaggedInstances } = await import("../../cloud/controller-created.ts");
  const [eks, instances] = await Promise.all([
    cluster.kind === "eks" && ownsControlPlane(observed) ? undefined : new Eks(aws, cluster.name).cluster(),
    readTaggedInstances(aws, cluster.name),
  ]);
  const others = instances.flatMap(({ InstanceId, VpcId, Tags, LaunchTime = new Date() }) => {
    const marks = tagsOf(Tags);
    const isAnothers =
      !createdAt ||
      LaunchTime < createdAt ||
      hasKopsTag(cluster, marks) ||
      CONTROL_PLANE_TAGS.some((key) => key in marks);
    return isAnothers && !isOurs(cluster, { marks })
      ? [{ what: `the instance ${InstanceId}`, vpcId: VpcId, marks }]
      : [];
  });
  const own = {
    what: `the EKS cluster ${cluster.name}`,
    vpcId: eks?.resourcesVpcConfig?.vpcId,
    marks: eks?.tags ?? {},
  };
  return [...(eks ? [own] : []), ...others];
}

/** kOps sets this tag on all that it makes. The EBS driver sets it too, but on volumes alone. */
export function hasKopsTag({ name, config }: Cluster, tags: Record<string, string>): boolean {
  return tags.KubernetesCluster === name && !config.tags.KubernetesCluster;
}

/** Two clusters of one name take each other's load balancers and volumes for their own, so the second is not made. */
export async function signsOfNamesake(session: Session, observed: Observed): Promise<Namesake[]> {
  const { findInVpc } = await import("../../cloud/controller-created.ts");
  const { owned, vpcId } = observed.desired.network;
  const [namesakes, inVpc] = await Promise.all([
    findNamesakes(session, observed),
    owned || !vpcId ? [] : findInVpc({ aws: session.aws, cluster: observed.desired.name, vpcId }),
  ]);
  return [...namesakes, ...inVpc.map(({ kind, name, tags }) => ({ what: `the ${kind} ${name}`, marks: tags }))];
}
