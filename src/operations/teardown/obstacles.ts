import { tagsOf } from "../../cloud/aws.ts";
import {
  findLoadBalancers,
  isTaggedFor,
  readInstances,
  readInterfaces,
  readSecurityGroups,
  type Site,
} from "../../cloud/controller-created.ts";
import { Eks } from "../../cloud/eks.ts";
import { readSubnets } from "../../cloud/vpc.ts";
import type { Problem } from "../../config/finding.ts";
import { refusal } from "../../checks/change/impossible.ts";
import { isOurs } from "../planning/ownership.ts";
import { ownsControlPlane, type Situation } from "../observe/states.ts";
import type { Surroundings } from "./proof.ts";

/** What would stop the engine half way, with the nodes already gone. */
export async function teardownObstacles(site: Site, situation: Situation, around: Surroundings): Promise<Problem[]> {
  const onOurEks = situation.cluster.controlPlane.type === "eks" && ownsControlPlane(situation);
  const namesake = around.namesakes.find(({ vpcId }) => vpcId === around.vpcId);
  const foreign = [
    ...(onOurEks ? await foreignCompute(site, situation) : []),
    ...(around.ownsVpc && namesake ? [`Another cluster of this name (${namesake.what})`] : []),
    ...(around.ownsVpc ? await foreignInVpc(site, situation) : []),
  ];
  const isProtected = onOurEks && (await new Eks(site.aws, site.cluster).cluster())?.deletionProtection;
  return [
    ...(isProtected
      ? [
          refusal(
            "deletion-protection",
            "controlPlane.deletionProtection",
            "The cluster has deletion protection.",
            "Turn it off in the config, run `up`, and then `down`.",
          ),
        ]
      : []),
    ...foreign.map((what) =>
      refusal(
        "foreign-dependant",
        "name",
        `${what} is not Slipway's, and would block the teardown.`,
        "Remove it first. Nothing has been removed.",
      ),
    ),
  ];
}

async function foreignCompute({ aws, cluster: name }: Site, { states, cluster }: Situation): Promise<string[]> {
  const eks = new Eks(aws, name);
  const ids = [
    ...[...states.aws.resources.values()].map(({ attributes }) => attributes.id),
    ...Object.values(cluster.lock.imports ?? {}),
  ];
  const unknown = (names: string[]): string[] => names.filter((each) => !ids.includes(`${name}:${each}`));
  return [
    ...unknown(await eks.nodeGroupNames()).map((each) => `The node group ${each}`),
    ...unknown(await eks.fargateProfileNames()).map((each) => `The Fargate profile ${each}`),
  ];
}

/** These may share the cluster's security group without being the cluster's. */
const OTHER_SERVICES = /^(RDSNetworkInterface|EFS mount target|ElastiCache|AWS Lambda)/;

/** An interface that AWS makes for a gateway, a balancer or a mount target has that thing's id or name in its description. */
function ownNames({ states, cluster }: Situation): string[] {
  const stored = [...states.aws.resources.values()];
  const ids = [...stored.map(({ attributes }) => attributes.id), ...Object.values(cluster.lock.imports ?? {})].map(
    String,
  );
  const hasDatabase = stored.some(({ type }) => /^aws_(db_instance|rds_cluster)/.test(type));
  const named = ids
    .map((id) => id.replace(/^arn:.*:loadbalancer\//, ""))
    .filter((id) => /^(nat|vpce|tgw-attach|fsmt)-|^(net|app)\//.test(id));
  return [...named, ...(hasDatabase ? ["RDSNetworkInterface"] : [])];
}

/** The provider removes what GuardDuty has put in a VPC by itself. */
async function foreignInVpc(site: Site, situation: Situation): Promise<string[]> {
  const { cluster } = site;
  const willGo = (list: { Key?: string; Value?: string }[] | undefined): boolean => {
    const tags = tagsOf(list);
    return isTaggedFor(cluster, tags) || isOurs(situation.cluster, { marks: tags }) || tags.GuardDutyManaged === "true";
  };
  const [interfaces, groups, instances, subnets, balancers] = await Promise.all([
    readInterfaces(site),
    readSecurityGroups(site),
    readInstances(site),
    readSubnets(site.aws, { "vpc-id": site.vpcId }),
    findLoadBalancers(site),
  ]);
  const ownGroups = groups.filter(({ Tags }) => willGo(Tags)).map(({ GroupId }) => GroupId);
  const names = [...ownNames(situation), ...balancers.map(({ name }) => name), `Amazon EKS ${cluster}`];
  const others = interfaces.filter(({ TagSet, Groups = [], Attachment, Description = "" }) => {
    const inOurGroup = Groups.some(({ GroupId }) => ownGroups.includes(GroupId)) && !OTHER_SERVICES.test(Description);
    return !(
      willGo(TagSet) ||
      Attachment?.InstanceId ||
      inOurGroup ||
      names.some((name) => Description.includes(name))
    );
  });
  return [
    ...instances.filter(({ Tags }) => !willGo(Tags)).map(({ InstanceId }) => `The instance ${InstanceId}`),
    ...others.map(
      ({ NetworkInterfaceId, Description }) =>
        `The interface ${NetworkInterfaceId}${Description ? ` (${Description})` : ""}`,
    ),
    ...groups
      .filter(({ GroupName, Tags }) => GroupName !== "default" && !willGo(Tags))
      .map(({ GroupId, GroupName }) => `The security group ${GroupId} (${GroupName})`),
    ...subnets.filter(({ Tags }) => !willGo(Tags)).map(({ SubnetId }) => `The subnet ${SubnetId}`),
  ];
}
