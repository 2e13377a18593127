import { EC2Client, GetEbsDefaultKmsKeyIdCommand } from "@aws-sdk/client-ec2";
import { GetPolicyCommand, GetRoleCommand, IAMClient, paginateListRoles } from "@aws-sdk/client-iam";
import { DescribeKeyCommand, GetKeyPolicyCommand, KMSClient, paginateListGrants } from "@aws-sdk/client-kms";
import type { AccountFacts, KeyFacts } from "../../../checks/preflight/facts.ts";
import { type Aws, collect } from "../../../cloud/aws.ts";
import { nameInArn } from "../../../util/arn.ts";
import { absentOn } from "../../../util/errors.ts";

/** IAM throttles early, so above this one listing is quicker than a call for each. */
const FEW_ROLES = 15;

/** A machine with no internet access may reach EC2 and EKS and no other service, and must not wait long to learn that. */
export function briefly(): { abortSignal: AbortSignal } {
  return { abortSignal: AbortSignal.timeout(60_000) };
}

export async function readRoles(aws: Aws, arns: string[]): Promise<AccountFacts["roles"]> {
  const client = aws.client(IAMClient);
  const found =
    arns.length > FEW_ROLES
      ? await collect(paginateListRoles({ client, pageSize: 1000 }, {}, briefly()), (page) => page.Roles)
      : await Promise.all(
          arns.map(
            async (arn) =>
              (
                await client
                  .send(new GetRoleCommand({ RoleName: nameInArn(arn) }), briefly())
                  .catch(absentOn("NoSuchEntityException"))
              )?.Role,
          ),
        );
  const byName = new Map(found.map((role) => [role?.RoleName?.toLowerCase(), role]));
  return Object.fromEntries(
    arns.map((arn) => {
      const role = byName.get(nameInArn(arn).toLowerCase());
      return [
        arn,
        role ? { arn: role.Arn ?? arn, trust: decodeURIComponent(role.AssumeRolePolicyDocument ?? "") } : null,
      ];
    }),
  );
}

export async function readPolicy(aws: Aws, PolicyArn: string): Promise<true | null> {
  const policy = await aws
    .client(IAMClient)
    .send(new GetPolicyCommand({ PolicyArn }), briefly())
    .catch(absentOn("NoSuchEntityException"));
  return policy ? true : null;
}

/** `default` stands for the account's default key for volumes. */
export async function readKey(aws: Aws, arn: string): Promise<KeyFacts | null | undefined> {
  const id =
    arn === "default" ? (await aws.client(EC2Client).send(new GetEbsDefaultKmsKeyIdCommand({}))).KmsKeyId : arn;
  if (!id || id.includes("alias/aws/")) return undefined;
  const client = aws.client(KMSClient);
  const key = (await client.send(new DescribeKeyCommand({ KeyId: id }), briefly()).catch(absentOn("NotFoundException")))
    ?.KeyMetadata;
  if (!key) return null;
  const facts = { state: key.KeyState ?? "", symmetric: key.KeySpec === "SYMMETRIC_DEFAULT" };
  if (key.KeyManager === "AWS") return facts;
  const [{ Policy }, grants] = await Promise.all([
    client.send(new GetKeyPolicyCommand({ KeyId: key.Arn, PolicyName: "default" }), briefly()),
    collect(paginateListGrants({ client }, { KeyId: key.Arn }, briefly()), (page) => page.Grants),
  ]);
  return { ...facts, admits: [Policy, ...grants.map(({ GranteePrincipal }) => GranteePrincipal)].join("\n") };
}
