import * as EC2 from "@aws-sdk/client-ec2";
import * as Classic from "@aws-sdk/client-elastic-load-balancing";
import * as V2 from "@aws-sdk/client-elastic-load-balancing-v2";
import type { V1Deployment, V1Ingress, V1Service } from "@kubernetes/client-node";
import { digest } from "../../util/values.ts";
import { inBackground } from "../processes.ts";
import type { Place } from "../protocol.ts";
import type { World } from "../world.ts";
import type { Api } from "./api.ts";

export interface BalancerSite extends Place {
  clusterName: string;
  vpcId: string;
  /** Where balancers go when no subnet has a discovery tag. */
  subnetIds: string[];
}

type Kind = "classic" | "network" | "application";
const FINALIZER = "sandbox.slipway/load-balancer";
const CONTROLLER = "/apis/apps/v1/namespaces/kube-system/deployments/aws-load-balancer-controller";

/**
 * Does what the cloud controller and the load balancer controller do: a balancer with interfaces and a security group
 * for each Service or Ingress that asks. It removes them only while it runs, so a cluster that is deleted first leaks them.
 */
export function runLoadBalancers(world: World, site: BalancerSite, api: Api): void {
  const made = new Map<string, { kind: Kind; remove: Promise<() => Promise<void>> }>();
  const controllerRuns = async (): Promise<boolean> =>
    Boolean((await api.get<V1Deployment>(CONTROLLER))?.status?.availableReplicas);

  async function reconcile(
    path: string,
    { metadata = {} }: V1Service | V1Ingress,
    kindFor: (hasController: boolean) => Kind | undefined,
  ): Promise<void> {
    const { uid = "", finalizers = [] } = metadata;
    const hasController = await controllerRuns();
    const existing = made.get(uid);
    if (metadata.deletionTimestamp) {
      if (!existing || (existing.kind !== "classic" && !hasController)) return;
      made.delete(uid);
      await (await existing.remove)();
      await api.send("PATCH", path, { metadata: { finalizers: finalizers.filter((name) => name !== FINALIZER) } });
      return;
    }
    const kind = kindFor(hasController);
    if (existing || !kind) return;
    const name = `k8s-${digest(uid, 20)}`;
    const remove = api
      .send("PATCH", path, { metadata: { finalizers: [...finalizers, FINALIZER] } })
      .then(() => createBalancer(world, site, kind, name));
    made.set(uid, { kind, remove });
    await remove;
    await api.send("PATCH", `${path}/status`, {
      status: { loadBalancer: { ingress: [{ hostname: `${name}.elb.invalid` }] } },
    });
  }

  const pathOf = (group: string, kind: string, { metadata }: V1Service | V1Ingress): string =>
    `${group}/namespaces/${metadata?.namespace}/${kind}/${metadata?.name}`;
  const onService = (service: V1Service, deleted: boolean): unknown =>
    !deleted &&
    service.spec?.type === "LoadBalancer" &&
    reconcile(pathOf("/api/v1", "services", service), service, (controller) => (controller ? "network" : "classic"));
  const onIngress = (ingress: V1Ingress, deleted: boolean): unknown =>
    !deleted &&
    ingress.spec?.ingressClassName === "alb" &&
    reconcile(pathOf("/apis/networking.k8s.io/v1", "ingresses", ingress), ingress, (controller) =>
      controller ? "application" : undefined,
    );
  inBackground(api.watch("/api/v1/services", onService));
  inBackground(api.watch("/apis/networking.k8s.io/v1/ingresses", onIngress));
}

async function createBalancer(
  world: World,
  site: BalancerSite,
  kind: Kind,
  name: string,
): Promise<() => Promise<void>> {
  const ec2 = world.moto.client(EC2.EC2Client, site);
  const Tags = [
    kind === "classic"
      ? { Key: `kubernetes.io/cluster/${site.clusterName}`, Value: "owned" }
      : { Key: "elbv2.k8s.aws/cluster", Value: site.clusterName },
  ];
  const Filters = [
    { Name: "vpc-id", Values: [site.vpcId] },
    { Name: "tag-key", Values: ["kubernetes.io/role/internal-elb"] },
  ];
  const discovered =
    (await ec2.send(new EC2.DescribeSubnetsCommand({ Filters }))).Subnets?.map(({ SubnetId = "" }) => SubnetId) ?? [];
  const Subnets = discovered.length > 0 ? discovered : site.subnetIds;
  const group = {
    GroupName: name,
    Description: "Load balancer",
    VpcId: site.vpcId,
    TagSpecifications: [{ ResourceType: "security-group" as const, Tags }],
  };
  const { GroupId = "" } = await ec2.send(new EC2.CreateSecurityGroupCommand(group));
  for (const SubnetId of Subnets)
    await ec2.send(new EC2.CreateNetworkInterfaceCommand({ SubnetId, Groups: [GroupId], Description: `ELB ${name}` }));

  const classic = world.moto.client(Classic.ElasticLoadBalancingClient, site);
  const v2 = world.moto.client(V2.ElasticLoadBalancingV2Client, site);
  let removeBalancer: () => Promise<unknown>;
  if (kind === "classic") {
    const Listeners = [{ Protocol: "TCP", LoadBalancerPort: 80, InstancePort: 30080 }];
    await classic.send(
      new Classic.CreateLoadBalancerCommand({
        LoadBalancerName: name,
        Subnets,
        SecurityGroups: [GroupId],
        Listeners,
        Tags,
      }),
    );
    removeBalancer = () => classic.send(new Classic.DeleteLoadBalancerCommand({ LoadBalancerName: name }));
  } else {
    const balancer = await v2.send(
      new V2.CreateLoadBalancerCommand({ Name: name, Type: kind, Subnets, SecurityGroups: [GroupId], Tags }),
    );
    const targets = await v2.send(
      new V2.CreateTargetGroupCommand({
        Name: name,
        VpcId: site.vpcId,
        Port: 80,
        Protocol: kind === "network" ? "TCP" : "HTTP",
        Tags,
      }),
    );
    removeBalancer = async () => {
      await v2.send(
        new V2.DeleteLoadBalancerCommand({ LoadBalancerArn: balancer.LoadBalancers?.[0]?.LoadBalancerArn }),
      );
      await v2.send(new V2.DeleteTargetGroupCommand({ TargetGroupArn: targets.TargetGroups?.[0]?.TargetGroupArn }));
    };
  }
  return async () => {
    await removeBalancer();
    await ec2.send(new EC2.DeleteSecurityGroupCommand({ GroupId }));
  };
}
