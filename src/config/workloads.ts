import * as z from "zod";
import { arn, count, freeForm, stringMap, text } from "./common.ts";
import { iamOnly, identityKeys } from "./identity.ts";

export const namespaceSchema = z.strictObject({
  labels: stringMap.default({}).describe("Labels for the namespace."),
  annotations: stringMap.default({}).describe("Annotations for the namespace."),
});

export const storageClassSchema = z.strictObject({
  type: z.enum(["gp3", "gp2", "io1", "io2", "st1", "sc1", "standard"]).default("gp3").describe("The EBS volume type."),
  default: z.boolean().default(false).describe("Use it for claims that name no class."),
  iops: count.optional().describe("Provisioned IOPS."),
  iopsPerGb: count.optional().describe("Provisioned IOPS for each GiB."),
  throughput: count.optional().describe("MiB/s, for gp3."),
  encrypted: z.boolean().default(true).describe("Encrypt the volumes."),
  key: arn.optional().describe("A KMS key. Default: the account's EBS key."),
  fsType: z.enum(["ext4", "ext3", "xfs", "ntfs"]).optional().describe("Default: `ext4`."),
  reclaimPolicy: z
    .enum(["Delete", "Retain"])
    .default("Delete")
    .describe("What happens to a volume when its claim is deleted."),
  bindingMode: z
    .enum(["WaitForFirstConsumer", "Immediate"])
    .default("WaitForFirstConsumer")
    .describe("When a volume is made."),
  zones: z.array(text).min(1).optional().describe("Keeps volumes to these zones."),
  mountOptions: z.array(text).default([]).describe("Mount options."),
});

const secretSource = z.union([
  z.strictObject({ env: text.describe("An environment variable.") }),
  z.strictObject({
    secretsManager: text.describe("A secret's name or ARN."),
    field: text.optional().describe("One field of a JSON secret."),
  }),
]);

export const chartSchema = z.strictObject({
  chart: text.describe("A chart's name, an `oci://` address, or a path that starts with `./` or `../`."),
  repository: text.optional().describe("The repository's URL."),
  version: text.optional().describe("The chart's version; needed unless it is a path."),
  namespace: text.default("default").describe("Created if need be."),
  values: freeForm.default({}).describe("The chart's values."),
  secretValues: z
    .record(z.string(), secretSource)
    .default({})
    .describe("Values by dotted path that are read at `up` and stay out of all files."),
  after: z.array(text).default([]).describe("Charts to install first."),
  wait: z.boolean().default(true).describe("Wait for its workloads, and roll back if they fail."),
  timeoutSeconds: z.int().min(1).default(600).describe("How long to wait."),
});

export const loadBalancerControllerSettings = z.strictObject({
  version: text
    .optional()
    .describe(
      "The chart's version. One that Slipway does not know needs `policy` too. Default: the one in the lock file.",
    ),
  defaultScheme: z
    .enum(["internal", "internet-facing"])
    .default("internal")
    .describe("For load balancers that do not say."),
  imageRepository: text.optional().describe("Where the controller's image comes from."),
  chart: text.optional().describe("Another source for the chart, as in `charts`."),
  repository: text.optional().describe("Another repository for the chart."),
  values: freeForm.default({}).describe("More chart values."),
  ...identityKeys,
  iamOnly,
});

export const dashboardSettings = z.strictObject({
  version: text.optional().describe("The Headlamp chart's version. Default: the one in the lock file."),
  values: freeForm.default({}).describe("More chart values."),
});

export function isLocalChart(chart: string | undefined): chart is string {
  return /^\.{0,2}\//.test(chart ?? "");
}

export type ChartConfig = z.output<typeof chartSchema>;
export type SecretSource = z.output<typeof secretSource>;
export type StorageClassConfig = z.output<typeof storageClassSchema>;
