import { SlipwayError } from "../util/errors.ts";
import type { Environment } from "./target.ts";

export interface Credentials {
  accessKeyId: string;
  secretAccessKey: string;
  sessionToken?: string;
  expiration?: Date;
}

export interface AwsIdentity {
  env: Environment;
  region: string;
  role?: string;
}

const RENEW_BEFORE_MS = 5 * 60_000;

/** The settings that make an SDK client go where `env` says, and not where this process's own environment does. */
export function clientSettings({ env, region }: AwsIdentity): object {
  // An endpoint for one service is left to the SDK, which alone knows which client it is for.
  const differsByService = Object.entries(env).some(
    ([name, url]) => name.startsWith("AWS_ENDPOINT_URL_") && url !== env.AWS_ENDPOINT_URL,
  );
  const endpoint = differsByService ? undefined : env.AWS_ENDPOINT_URL || undefined;
  return {
    region,
    maxAttempts: 12,
    ...(endpoint && { endpoint, useFipsEndpoint: false, useDualstackEndpoint: false, defaultsMode: "standard" }),
  };
}

/** The standard chain, in the engine's order: keys in the environment come before any profile. */
export function credentialsFor(identity: AwsIdentity): () => Promise<Credentials> {
  let current: Promise<Credentials> | undefined;
  let renewAt = 0;
  return () => {
    if (current && Date.now() < renewAt) return current;
    renewAt = Number.POSITIVE_INFINITY;
    current = obtain(identity);
    current.then(
      ({ expiration }) => (renewAt = (expiration?.getTime() ?? renewAt) - RENEW_BEFORE_MS),
      // A failure is not kept, or one blip would fail every later call.
      () => (renewAt = 0),
    );
    return current;
  };
}

async function obtain(identity: AwsIdentity): Promise<Credentials> {
  const { env, role, region } = identity;
  const own = await ownCredentials(env, region);
  if (!role) return own;
  const { fromTemporaryCredentials } = await import("./credential-chain.ts");
  const params = { RoleArn: role, RoleSessionName: "slipway" };
  return fromTemporaryCredentials({ masterCredentials: own, params, clientConfig: clientSettings(identity) })().catch(
    (cause) => {
      throw new SlipwayError(`Could not assume ${role}: ${cause.message}`, {
        key: "assumeRole",
        fix: "Check that its trust policy lets you in.",
        cause,
      });
    },
  );
}

async function ownCredentials(env: Environment, region: string): Promise<Credentials> {
  const {
    AWS_ACCESS_KEY_ID: accessKeyId,
    AWS_SECRET_ACCESS_KEY: secretAccessKey,
    AWS_SESSION_TOKEN: token,
    AWS_CREDENTIAL_EXPIRATION: expiry,
  } = env;
  if (accessKeyId && secretAccessKey)
    return {
      accessKeyId,
      secretAccessKey,
      sessionToken: token || undefined,
      expiration: expiry ? new Date(expiry) : undefined,
    };
  const { fromNodeProviderChain } = await import("./credential-chain.ts");
  return fromNodeProviderChain({
    profile: env.AWS_PROFILE || env.AWS_DEFAULT_PROFILE || undefined,
    clientConfig: { region },
  })().catch((cause) => {
    const fix =
      "Sign in with `aws sso login`, set AWS_PROFILE or the AWS_ACCESS_KEY_ID variables, or rehearse with --sandbox.";
    throw new SlipwayError(`There are no AWS credentials: ${cause.message}`, { fix, cause });
  });
}
