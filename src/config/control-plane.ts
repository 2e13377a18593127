import * as z from "zod";
import { anyCidr, arn, awsId, count, policyDocument, stringMap, text } from "./common.ts";
import { selfManagedKeys } from "./self-managed.ts";

const port = z.int().min(0).max(65535);

const ingressRule = z.strictObject({
  from: z.union([anyCidr, awsId("sg"), awsId("pl")]).describe("A range, a security group or a prefix list."),
  protocol: z.enum(["tcp", "udp", "all"]).default("tcp").describe("The protocol."),
  port: port.default(443).describe("The port, or the first of a range."),
  toPort: port.optional().describe("The last port of a range."),
  description: text.optional().describe("Shown on the rule in AWS."),
});

const ownKey = z.strictObject({
  rotation: z.boolean().default(true).describe("Rotate the key every year."),
  deletionWindowDays: z.int().min(7).max(30).default(30).describe("How long the key can be recovered after `down`."),
  policy: policyDocument
    .optional()
    .describe(
      "The key policy. Default: the account's IAM policies decide, and CloudWatch may encrypt the cluster's logs.",
    ),
});

const eksKeys = {
  publicAccess: z
    .union([z.literal(false), z.array(anyCidr).min(1)])
    .describe("The ranges that may reach the API from the internet, or `false`. The private endpoint is always on."),
  logs: z
    .array(z.enum(["api", "audit", "authenticator", "controllerManager", "scheduler"]))
    .default(["api", "audit", "authenticator", "controllerManager", "scheduler"])
    .describe("Which logs go to CloudWatch."),
  logRetentionDays: count.default(365).describe("How long CloudWatch keeps them; 0 is for ever."),
  logKey: arn
    .optional()
    .describe(
      "A KMS key for the logs. Default: the key for Secrets, if Slipway writes its policy, or else CloudWatch's own.",
    ),
  encryption: z
    .union([z.boolean(), arn, ownKey])
    .default(true)
    .describe("The KMS key for Secrets: `true` or settings for a new one, the ARN of yours, or `false` for none."),
  role: arn.optional().describe("An existing service role. Default: a new one."),
  subnets: z
    .array(awsId("subnet"))
    .optional()
    .describe("In an existing VPC, the subnets for the control plane. Default: the private ones."),
  securityGroup: awsId("sg")
    .optional()
    .describe(
      "An existing group for the API, which then gets the rules below. Default: a new one, if there are rules.",
    ),
  securityGroups: z.array(awsId("sg")).default([]).describe("More groups for the API."),
  securityGroupTags: stringMap.default({}).describe("Tags for the API's security group."),
  allowedCidrs: z.array(anyCidr).default([]).describe("Ranges that may reach the private endpoint."),
  allowedSecurityGroups: z.array(awsId("sg")).default([]).describe("Groups that may reach the private endpoint."),
  ingress: z.array(ingressRule).default([]).describe("Any other rules for the API's security group."),
  support: z
    .enum(["extended", "standard"])
    .default("extended")
    .describe(
      "When standard support ends, `extended` pays more and stays on the version, and `standard` lets AWS upgrade it.",
    ),
  deletionProtection: z.boolean().default(false).describe("Have AWS refuse to delete the cluster."),
  oidc: z
    .strictObject({
      issuerUrl: z
        .string()
        .regex(/^https:\/\/\S+$/, "must be an https URL")
        .describe("The provider's issuer."),
      clientId: text.describe("The audience of its tokens."),
      usernameClaim: text.optional().describe("Default: `sub`."),
      usernamePrefix: text.optional().describe("Put before every user's name."),
      groupsClaim: text.optional().describe("The claim that lists a user's groups."),
      groupsPrefix: text.optional().describe("Put before every group's name."),
      requiredClaims: stringMap.default({}).describe("Claims that a token must have."),
    })
    .optional()
    .describe("An OpenID Connect provider that people sign in through."),
  tier: z
    .enum(["standard", "xl", "2xl", "4xl", "8xl"])
    .optional()
    .describe("A provisioned control plane's size. Default: `standard`, which scales by itself."),
  zonalShift: z
    .boolean()
    .optional()
    .describe("Let Application Recovery Controller move traffic out of an impaired zone."),
};

export const eksControlPlane = z.strictObject({ type: z.literal("eks").default("eks"), ...eksKeys });
export const ownControlPlane = eksControlPlane
  .pick({
    ...{ publicAccess: true, subnets: true, securityGroups: true, securityGroupTags: true },
    ...{ allowedCidrs: true, allowedSecurityGroups: true, ingress: true, oidc: true },
  })
  .extend({ type: z.literal("self-managed"), ...selfManagedKeys });
export const anyControlPlane = z.strictObject({
  type: z.enum(["eks", "self-managed"]).default("eks").describe("Who runs the control plane."),
  ...eksKeys,
  ...selfManagedKeys,
});

export const DEFAULT_KEY = ownKey.parse({});
export type IngressRule = z.output<typeof ingressRule>;
export type KeySettings = z.output<typeof ownKey>;
