import type { Path } from "../util/path.ts";
import { digest } from "../util/values.ts";
import type { Inputs } from "./inputs.ts";

/** A thing as the user knows it, and where the config declares it. */
export interface Named {
  label: string;
  path: Path;
}

export const CLUSTER_TAG = "slipway:cluster";
export const ID_TAG = "slipway:id";
export const ADDRESS_TAG = "slipway:address";
/** An annotation with the cluster's name, on Kubernetes objects that no Helm release vouches for. */
export const OBJECT_MARK = "slipway/cluster";

/**
 * Ends a name that joins the cluster's name to a key. `shop` with `eu-web` and `shop-eu` with `web` would be the same,
 * and in any such pair the longer cluster name has a hyphen. A cluster with no id keeps the names that it was made with.
 */
export function nameSuffix({ config: { name }, lock }: Pick<Inputs, "config" | "lock">): string {
  return lock.id && name.includes("-") ? `-${digest(name, 4)}` : "";
}

/** Fits a name into an AWS limit. A name that must be cut ends in a hash of the whole, so that it stays unique. */
export function fitName(name: string, limit: number): string {
  return name.length <= limit ? name : `${name.slice(0, limit - 7)}-${digest(name)}`;
}

/** IAM is global, so its names carry the region. */
export function iamName({ name, region }: { name: string; region: string }, purpose: string): string {
  return fitName(`${name}-${region}-${purpose}`.replace(/[^\w+=,.@-]/g, "_"), 64);
}

/** A Terraform name for a user's key. Two keys never share one: whatever had to be replaced leaves a hash. */
export function identifier(key: string): string {
  const plain = key.replace(/[^\w-]/g, "_").replace(/^(?![A-Za-z_])/, "_");
  return plain === key ? key : `${plain}_${digest(key, 4)}`;
}

/** The tag by which Kubernetes' controllers know what is their cluster's. */
export function ownedTag({ name }: { name: string }): Record<string, string> {
  return { [`kubernetes.io/cluster/${name}`]: "owned" };
}

export function logGroupName(cluster: string): string {
  return `/aws/eks/${cluster}/cluster`;
}
