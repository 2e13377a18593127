import { tagsOf } from "../../cloud/aws.ts";
import { Eks } from "../../cloud/eks.ts";
import type { Problem } from "../../config/finding.ts";
import { refusal } from "../../checks/change/impossible.ts";
import { isOurs, whoseIs } from "../planning/ownership.ts";
import type { Session } from "../context/session.ts";
import { hasControlPlane, ownsControlPlane, type Situation } from "./states.ts";
import { hasKopsTag, type Namesake } from "../teardown/proof.ts";

const CONTROL_PLANE_TAGS = ["k8s.io/role/control-plane", "k8s.io/role/master"];

/** `createdAt` is our control plane's. Nodes that someone has joined to our cluster by hand are no sign of another. */
export async function findNamesakes({ aws }: Session, situation: Situation, createdAt?: Date): Promise<Namesake[]> {
  const { cluster } = situation;
  const { readTaggedInstances } = await import("../../cloud/controller-created.ts");
  const [eks, instances] = await Promise.all([
    cluster.controlPlane.type === "eks" && ownsControlPlane(situation)
      ? undefined
      : new Eks(aws, cluster.name).cluster(),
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

/** Two clusters of one name take each other's load balancers and volumes for their own, so the second is not made. */
export async function namesakeFindings(session: Session, situation: Situation): Promise<Problem[]> {
  const { cluster } = situation;
  if (hasControlPlane(situation)) return [];
  const { findInVpc } = await import("../../cloud/controller-created.ts");
  const { owned, vpcId } = cluster.network;
  const [namesakes, inVpc] = await Promise.all([
    findNamesakes(session, situation),
    owned || !vpcId ? [] : findInVpc({ aws: session.aws, cluster: cluster.name, vpcId }),
  ]);
  const signs = [...namesakes, ...inVpc.map(({ kind, name, tags }) => ({ what: `the ${kind} ${name}`, marks: tags }))];
  if (signs.length === 0) return [];
  const whose = signs.map(({ marks }) => whoseIs(marks)).find(Boolean) ?? `another cluster named ${cluster.name}`;
  const shown = [
    ...signs.slice(0, 5).map(({ what }) => what),
    ...(signs.length > 5 ? [`${signs.length - 5} more`] : []),
  ];
  return [
    refusal(
      "name-taken",
      "name",
      `These are tagged for ${whose}, and this cluster's controllers would take them for their own: ${shown.join(", ")}.`,
      "Choose another name. If that cluster is gone, remove what it left.",
    ),
  ];
}
