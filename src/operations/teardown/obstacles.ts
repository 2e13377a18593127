import type { TeardownObstacles } from "../../checks/change/teardown.ts";
import { tagsOf } from "../../cloud/aws.ts";
import {
  findLoadBalancers,
  isTaggedFor,
  readInstances,
  readInterfaces,
  readSecurityGroups,
  type Site,
} from "../../cloud/controller-created.ts";
import { readSubnets } from "../../cloud/vpc.ts";
import type { Session } from "../context/session.ts";
import { type Observed, ownsControlPlane } from "../planning/observed.ts";
import { isOurs } from "../planning/ownership.ts";
import type { Surroundings } from "./surroundings.ts";

export async function teardownObstacles(
  { aws, platform }: Session,
  observed: Observed,
  around: Surroundings,
): Promise<TeardownObstacles> {
  const own = ownsControlPlane(observed) ? await platform.teardownObstacles?.(idsOf(observed)) : undefined;
  const dependants = own?.dependants ?? [];
  if (around.ownsVpc) {
    const namesake = around.namesakes.find(({ vpcId }) => vpcId === around.vpcId);
    if (namesake) dependants.push(`Another cluster of this name (${namesake.what})`);
    dependants.push(...(await foreignInVpc({ aws, cluster: observed.desired.name, vpcId: around.vpcId }, observed)));
  }
  return { ...own, dependants };
}

function idsOf({ states, orphans }: Observed): string[] {
  return [
    ...[...states.aws.resources.values()].map(({ attributes }) => String(attributes.id)),
    ...Object.values(orphans),
  ];
}

/** These may share the cluster's security group without being the cluster's. */
const OTHER_SERVICES = /^(RDSNetworkInterface|EFS mount target|ElastiCache|AWS Lambda)/;

/** An interface that AWS makes for a gateway, a balancer or a mount target has that thing's id or name in its description. */
function ownNames(observed: Observed): string[] {
  const hasDatabase = [...observed.states.aws.resources.values()].some(({ type }) =>
    /^aws_(db_instance|rds_cluster)/.test(type),
  );
  const named = idsOf(observed)
    .map((id) => id.replace(/^arn:.*:loadbalancer\//, ""))
    .filter((id) => /^(nat|vpce|tgw-attach|fsmt)-|^(net|app)\//.test(id));
  return [...named, ...(hasDatabase ? ["RDSNetworkInterface"] : [])];
}

/** The provider removes what GuardDuty has put in a VPC by itself. */
async function foreignInVpc(site: Site, observed: Observed): Promise<string[]> {
  const { cluster } = site;
  const willGo = (list: { Key?: string; Value?: string }[] | undefined): boolean => {
    const tags = tagsOf(list);
    return isTaggedFor(cluster, tags) || isOurs(observed.desired, { marks: tags }) || tags.GuardDutyManaged === "true";
  };
  const [interfaces, groups, instances, subnets, balancers] = await Promise.all([
    readInterfaces(site),
    readSecurityGroups(site),
    readInstances(site),
    readSubnets(site.aws, { "vpc-id": site.vpcId }),
    findLoadBalancers(site),
  ]);
  const ownGroups = groups.filter(({ Tags }) => willGo(Tags)).map(({ GroupId }) => GroupId);
  const names = [...ownNames(observed), ...balancers.map(({ name }) => name), `Amazon EKS ${cluster}`];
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
