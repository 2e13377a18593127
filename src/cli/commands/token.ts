import { type Command, Option } from "commander";
import { type AwsIdentity, credentialsFor } from "../../cloud/credentials.ts";
import { eksToken, type KubeCredential } from "../../cloud/token.ts";
import type { Flags } from "../flags.ts";

interface TokenFlags extends Flags {
  cluster?: string;
  region?: string;
  pki?: string;
}

export function define(command: Command): void {
  command
    .description("print credentials for kubectl; the kubeconfig runs this")
    .option("--cluster <name>", "the cluster (default: the config's)")
    .option("--region <region>", "its region")
    .option("--role <arn>", "sign in as this role")
    .addOption(new Option("--pki <bucket>", "where a self-managed cluster keeps its CA").hideHelp())
    .option("-f, --file <file>", "the config")
    .option("--sandbox", "use the local sandbox")
    .action(run);
}

/** kubectl runs this for every call, so with `--cluster` and `--region` it loads no config, and on EKS no SDK client. */
async function run(flags: TokenFlags): Promise<void> {
  const { cluster, region, role, pki } = flags;
  const status = await (cluster && region
    ? fromFlags({ env: process.env, region, role }, cluster, pki)
    : fromConfig(flags));
  const { apiVersion = "client.authentication.k8s.io/v1beta1" } = JSON.parse(process.env.KUBERNETES_EXEC_INFO ?? "{}");
  process.stdout.write(`${JSON.stringify({ apiVersion, kind: "ExecCredential", status })}\n`);
}

async function fromFlags(identity: AwsIdentity, cluster: string, pki: string | undefined): Promise<KubeCredential> {
  if (!pki) return eksToken(await credentialsFor(identity)(), identity.region, cluster);
  const [{ Aws }, { s3Store }, { adminCredential }] = await Promise.all([
    import("../../cloud/aws.ts"),
    import("../../cloud/cluster-bucket.ts"),
    import("../../cloud/pki.ts"),
  ]);
  const aws = new Aws(identity);
  return adminCredential(s3Store(aws, pki), (await aws.caller()).arn);
}

async function fromConfig(flags: TokenFlags): Promise<KubeCredential> {
  const [{ onCluster }, { noCluster }] = await Promise.all([
    import("../on-cluster.ts"),
    import("../../operations/context/session.ts"),
  ]);
  return onCluster(
    flags,
    async (session) =>
      (await session.platform.describe())?.connection?.credential() ?? Promise.reject(noCluster(session)),
  );
}
