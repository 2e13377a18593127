import { GetSecretValueCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import type { SecretSource } from "../config/workloads.ts";
import { SlipwayError } from "../util/errors.ts";
import type { Aws } from "./aws.ts";

/** Its errors name the secret, and never hold any of it. */
export async function readSecret(aws: Aws, source: SecretSource, key: string): Promise<unknown> {
  if ("env" in source) {
    const value = aws.identity.env[source.env];
    if (value === undefined)
      throw new SlipwayError(`The environment variable ${source.env} is not set.`, {
        key,
        fix: "Set it, and run the same command again.",
      });
    return requireValue(value, `The environment variable ${source.env}`, key);
  }
  const { secretsManager: SecretId, field } = source;
  const { SecretString } = await aws
    .client(SecretsManagerClient)
    .send(new GetSecretValueCommand({ SecretId }))
    .catch((cause) => {
      throw new SlipwayError(`Could not read the secret ${SecretId}: ${cause.message}`, {
        key,
        fix: "Check its name and your permissions.",
        cause,
      });
    });
  if (SecretString === undefined)
    throw new SlipwayError(`The secret ${SecretId} is binary.`, { key, fix: "Store it as text, such as base64." });
  const value = field ? fieldOf(SecretString, field) : SecretString;
  if (value === undefined)
    throw new SlipwayError(`The secret ${SecretId} has no field ${field}.`, {
      key,
      fix: "Name a field of a JSON secret, or leave `field` out.",
    });
  return requireValue(value, field ? `The field ${field} of the secret ${SecretId}` : `The secret ${SecretId}`, key);
}

/** CI gives an empty string for a secret that it does not have, and applying that would blank the live one. */
function requireValue(value: unknown, what: string, key: string): unknown {
  if (value !== null && (typeof value !== "string" || value.trim())) return value;
  throw new SlipwayError(`${what} is empty.`, {
    key,
    fix: "Give it a value. If it is meant to be empty, set it in `values` instead.",
  });
}

function fieldOf(json: string, field: string): unknown {
  try {
    return JSON.parse(json)[field];
  } catch {
    return undefined;
  }
}
