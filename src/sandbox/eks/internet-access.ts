import { DescribeRouteTablesCommand, DescribeVpcEndpointsCommand, EC2Client, type Subnet } from "@aws-sdk/client-ec2";
import type { Place } from "../protocol.ts";
import type { World } from "../world.ts";

const NEEDED_WITHOUT_INTERNET = ["ec2", "ecr.api", "ecr.dkr", "s3"];

/** Where a subnet's default route leads. */
export async function defaultRoute(
  { moto }: World,
  place: Place,
  { VpcId = "", SubnetId }: Subnet,
): Promise<"internet" | "nat" | undefined> {
  const { RouteTables = [] } = await moto
    .client(EC2Client, place)
    .send(new DescribeRouteTablesCommand({ Filters: [{ Name: "vpc-id", Values: [VpcId] }] }));
  const table =
    RouteTables.find(({ Associations }) => Associations?.some((each) => each.SubnetId === SubnetId)) ??
    RouteTables.find(({ Associations }) => Associations?.some(({ Main }) => Main));
  const route = table?.Routes?.find(({ DestinationCidrBlock }) => DestinationCidrBlock === "0.0.0.0/0");
  return route && (route.GatewayId?.startsWith("igw-") ? "internet" : "nat");
}

/** Whether a machine in this subnet can pull images and call EC2. */
export async function hasInternetAccess(
  world: World,
  place: Place,
  subnet: Subnet,
  publicIp: boolean | undefined,
): Promise<boolean> {
  const route = await defaultRoute(world, place, subnet);
  if (route === "nat" || (route === "internet" && (publicIp ?? subnet.MapPublicIpOnLaunch))) return true;
  const { VpcEndpoints = [] } = await world.moto.client(EC2Client, place).send(new DescribeVpcEndpointsCommand({}));
  const here = VpcEndpoints.filter(
    ({ VpcId, State }) => VpcId === subnet.VpcId && State?.toLowerCase() === "available",
  );
  return NEEDED_WITHOUT_INTERNET.every((service) =>
    here.some(({ ServiceName }) => ServiceName?.endsWith(`${place.region}.${service}`)),
  );
}
