import { DescribeSubnetsCommand, EC2Client, type Subnet } from "@aws-sdk/client-ec2";
import { GetRoleCommand, IAMClient, type Role } from "@aws-sdk/client-iam";
import { parseArn } from "../../util/arn.ts";
import { absentOn } from "../../util/errors.ts";
import type { Place } from "../protocol.ts";
import type { World } from "../world.ts";
import { invalid } from "./state.ts";

export async function findRole({ moto }: World, { region }: Place, arn = ""): Promise<Role | undefined> {
  const iam = moto.client(IAMClient, { region, account: parseArn(arn).account });
  const answer = await iam
    .send(new GetRoleCommand({ RoleName: arn.split("/").at(-1) }))
    .catch(absentOn("NoSuchEntityException"));
  return answer?.Role;
}

/** The role must exist, and its trust policy must let `service` in. */
export async function requireRole(world: World, place: Place, arn: string | undefined, service: string): Promise<Role> {
  const role = await findRole(world, place, arn);
  const trust = decodeURIComponent(role?.AssumeRolePolicyDocument ?? "");
  if (!role || !(trust.includes(`"${service}.amazonaws.com`) || /"Principal": ?"\*"/.test(trust))) {
    throw invalid(`The role ${arn} is missing, or ${service}.amazonaws.com is not in its trust policy.`);
  }
  return role;
}

export async function requireSubnets({ moto }: World, place: Place, SubnetIds: string[] = []): Promise<Subnet[]> {
  const answer = await moto
    .client(EC2Client, place)
    .send(new DescribeSubnetsCommand({ SubnetIds }))
    .catch(absentOn("InvalidSubnetID.NotFound"));
  if (SubnetIds.length === 0 || !answer?.Subnets) throw invalid(`The subnet IDs '${SubnetIds}' do not all exist.`);
  return answer.Subnets;
}
