import type { Config } from "../config/schema.ts";
import { mapValues } from "../util/values.ts";
import type { Cluster, Encryption } from "./cluster.ts";

export type StackName = "aws" | "kubernetes";

export interface Backend {
  type: string;
  settings: Record<string, unknown>;
}

/** What Slipway sets on the bucket that it creates. */
export const DEFAULT_ENCRYPTION: Encryption = { algorithm: "AES256" };

export function defaultBucket(account: string, region: string): string {
  return `slipway-state-${account}-${region}`;
}

/** The bucket and folder of the states, when they are in a bucket that Slipway can address. */
export function stateFolder(
  { state, name, region }: Config,
  account: string | undefined,
): { bucket?: string; prefix: string } | undefined {
  if (typeof state === "object") return undefined;
  const [bucket, ...prefix] = state?.slice("s3://".length).split("/") ?? [account && defaultBucket(account, region)];
  return { bucket, prefix: [...prefix.filter(Boolean), region, name].join("/") };
}

export function backendOf({ config, account, role, stateEncryption }: Cluster, stack: StackName): Backend {
  if (typeof config.state === "object") {
    const fill = (value: unknown): unknown => JSON.parse(JSON.stringify(value).replaceAll("{stack}", stack));
    return { type: config.state.backend, settings: mapValues(config.state.settings, fill) };
  }
  const { bucket, prefix } = stateFolder(config, account) ?? {};
  const { algorithm, key } = stateEncryption ?? (config.state ? {} : DEFAULT_ENCRYPTION);
  const assume_role = role && { role_arn: role };
  return {
    type: "s3",
    settings: {
      bucket,
      key: `${prefix}/${stack}.tfstate`,
      region: config.region,
      // Without a key this asks for AES256, whatever the bucket's default.
      encrypt: algorithm && true,
      kms_key_id: algorithm === "aws:kms" ? (key ?? "alias/aws/s3") : undefined,
      use_lockfile: true,
      assume_role,
    },
  };
}

export const STACK_NAMES: StackName[] = ["aws", "kubernetes"];
