import type { Config } from "../config/schema.ts";
import { accessPolicyArn, shortPolicyName } from "../facts/access-policies.ts";
import { partitionOf } from "../facts/regions.ts";
import { nameInArn, parseArn } from "../util/arn.ts";
import { groupBy, unique } from "../util/values.ts";
import { identifier, type Named } from "./names.ts";

export type EntryType = "STANDARD" | "EC2_LINUX" | "EC2_WINDOWS";

export interface AccessPolicy {
  name: string;
  arn: string;
  /** Without any, it holds for the whole cluster. */
  namespaces?: string[];
}

export interface AccessEntry extends Named {
  key: string;
  principal: string;
  type: EntryType;
  username?: string;
  groups: string[];
  policies: AccessPolicy[];
}

const MASTERS = "system:masters";
const TYPES = { standard: "STANDARD", "linux-nodes": "EC2_LINUX", "windows-nodes": "EC2_WINDOWS" } as const;

/** EKS takes one entry for each principal and one association for each policy, so repeats are merged. */
export function resolveAccess({ access, region }: Config): AccessEntry[] {
  return [...groupBy(access, ({ principal }) => principal)].map(([principal, entries]) => {
    const groups = unique(entries.flatMap((entry) => entry.groups));
    const granted = [
      ...entries.flatMap((entry) => entry.policies),
      ...(groups.includes(MASTERS) ? ["ClusterAdmin"] : []),
    ].map((policy): { name: string; namespaces?: string[] } =>
      typeof policy === "string" ? { name: policy } : policy,
    );
    const policies = [...groupBy(granted, ({ name }) => accessPolicyArn(name, partitionOf(region)))].map(
      ([arn, grants]) => ({
        name: shortPolicyName(arn),
        arn,
        namespaces: grants.every(({ namespaces }) => namespaces)
          ? unique(grants.flatMap(({ namespaces }) => namespaces ?? []))
          : undefined,
      }),
    );
    return {
      key: principalKey(principal),
      label: `access for ${nameInArn(principal)}`,
      path: ["access", access.indexOf(entries[0])],
      principal,
      type: TYPES[entries[0].type],
      username: entries.find(({ username }) => username)?.username,
      groups: groups.filter((group) => group !== MASTERS),
      policies,
    };
  });
}

/** Like `role_platform_111122223333`. IAM names are unique in an account, whatever their path. */
export function principalKey(arn: string): string {
  const { account, resource } = parseArn(arn);
  return identifier(`${resource.split("/")[0]}_${nameInArn(arn)}_${account}`);
}

export function accessPolicyKey(entry: Pick<AccessEntry, "key">, { name }: AccessPolicy): string {
  return identifier(`${entry.key}_${name}`);
}

export function isAdmin({ policies }: AccessEntry): boolean {
  return policies.some(({ name, namespaces }) => name === "ClusterAdmin" && !namespaces);
}

/** Whether an STS caller, whose ARN has a session and no path, is this IAM principal. */
export function isCaller(principal: string, callerArn: string): boolean {
  return principalKey(principal) === principalKey(callerArn.replace(/:assumed-role\/([^/]+)\/.*/, ":role/$1"));
}
