import * as z from "zod";
import { anyCidr, arn, awsId, cidr, count, freeForm, stringMap, text } from "./common.ts";

const sources = z.array(z.union([anyCidr, awsId("sg"), awsId("pl")]));
const port = z.int().min(1).max(65535);

const etcdVolume = z.strictObject({
  size: z.int().min(1).default(20).describe("GiB."),
  type: z.enum(["gp3", "gp2", "io1", "io2"]).default("gp3").describe("The EBS volume type."),
  iops: count.optional().describe("Provisioned IOPS."),
  throughput: count.optional().describe("MiB/s, for gp3."),
});

/** The keys of `controlPlane` that only a self-managed one has. */
export const selfManagedKeys = {
  count: z.int().min(1).max(9).default(3).describe("Self-managed: 1, 3 or 5 machines."),
  instanceType: text.default("m7g.large").describe("Self-managed: the machines' EC2 type."),
  image: awsId("ami").optional().describe("Self-managed: an image made from Debian 13. Default: Debian's own."),
  diskSize: z.int().min(8).default(50).describe("Self-managed: GiB for each machine's root volume."),
  diskKey: arn.optional().describe("Self-managed: a KMS key for the volumes. Default: the account's EBS key."),
  etcdVolume: etcdVolume
    .prefault({})
    .describe("Self-managed: each machine's two volumes, for the main and the events etcd."),
  backupRetentionDays: z.int().min(1).default(14).describe("Self-managed: how long snapshots are kept."),
  topology: z
    .enum(["private", "public"])
    .optional()
    .describe("Self-managed: the subnets that machines and nodes run in. Default: private, if there are any."),
  ssh: z
    .strictObject({
      publicKey: text.optional().describe("An OpenSSH public key, as text."),
      keyName: text.optional().describe("An existing EC2 key pair."),
      from: sources.default([]).describe("Ranges, security groups and prefix lists that may reach port 22."),
    })
    .optional()
    .describe("Self-managed: SSH to every machine of the cluster. A node group's own key takes precedence."),
  nodePortAccess: sources.default([]).describe("Self-managed: who may reach the workers' node ports."),
  nodePortRange: z
    .strictObject({ from: port.describe("The first port."), to: port.describe("The last port.") })
    .default({ from: 30000, to: 32767 })
    .describe("Self-managed: the ports of NodePort Services. Default: 30000 to 32767."),
  podCidr: cidr.default("100.96.0.0/11").describe("Self-managed: the range for pods, a /24 for each node."),
  podNetwork: z
    .enum(["flannel", "none"])
    .default("flannel")
    .describe("Self-managed: the pod network; `none` if you bring your own."),
  dns: z
    .strictObject({
      name: z
        .string()
        .regex(/^([a-z0-9]([a-z0-9-]*[a-z0-9])?\.)+[a-z][a-z0-9-]*$/, "must be a DNS name like api.example.com")
        .describe("A name for the API, which goes into its certificate."),
      zone: text
        .optional()
        .describe("The Route 53 zone that gets the record, by id or name. Default: you make the record."),
    })
    .optional()
    .describe("Self-managed: a DNS name for the API."),
  apiServerFlags: stringMap.default({}).describe("Self-managed: more flags for kube-apiserver, without the dashes."),
  kubeProxy: freeForm.optional().describe("Self-managed: KubeProxyConfiguration fields."),
  userData: text
    .optional()
    .describe("Self-managed: a script or cloud-config that runs before each machine's bootstrap."),
};
