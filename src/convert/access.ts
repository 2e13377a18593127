import { gap } from "../config/gaps.ts";
import type { ClusterConfig } from "../config/schema.ts";
import { ACCESS_POLICIES, shortPolicyName } from "../facts/access-policies.ts";
import { groupBy } from "../util/values.ts";
import type { Key } from "./key.ts";
import { type ConvertOptions, type Entry, listOf } from "./surroundings.ts";

export type Access = Entry<"access">;
export type Grant = NonNullable<Access["policies"]>[number];

export interface Mapping {
  arn: string;
  username?: string;
  groups?: string[];
}

export function notePrivateEndpoint(key: Key): void {
  key.note(key.on ? "not-needed" : "changed", "The private endpoint is always on, for the nodes and those you allow.");
}

export function entryType(key: Key): Access["type"] {
  return key.choice({ STANDARD: "standard", EC2_LINUX: "linux-nodes", EC2_WINDOWS: "windows-nodes" });
}

/** EKS makes these itself, and Slipway has no key for them. */
export function isForOtherCompute(entry: Key): boolean {
  const isOther = /^(FARGATE_LINUX|HYBRID_LINUX|HYPERPOD_LINUX|EC2)$/.test(String(entry.at("type").value));
  if (isOther) entry.note("left-out", "`access` has no such type. Slipway admits the nodes that it makes itself.");
  return isOther;
}

export function grant(policy: string, scope: Key): Grant {
  const name = ACCESS_POLICIES.includes(shortPolicyName(policy)) ? shortPolicyName(policy) : policy;
  if (scope.at("type").choice({ cluster: false, namespace: true }))
    return { name, namespaces: scope.at("namespaces").texts() ?? [gap("the namespaces")] };
  return name;
}

/** The lines of an aws-auth ConfigMap become access entries, but for those that an entry cannot express. */
export function fromMappings(mappings: Mapping[]): Pick<ClusterConfig, "access" | "awsAuth"> {
  const isNode = ({ groups = [] }: Mapping): boolean => groups.includes("system:nodes");
  const fitsEntry = ({ arn, username = "", groups = [] }: Mapping): boolean =>
    // aws-auth names a role without its path, and Identity Center's roles all have one.
    !/:role\/AWSReservedSSO_/.test(arn) &&
    !/\{\{(?!SessionName(Raw)?\}\})/.test(username) &&
    ![username, ...groups].some((name) => name !== "system:masters" && /^(system|eks|aws|amazon|iam):/.test(name));
  const kept = mappings.filter((mapping) => !isNode(mapping) && !fitsEntry(mapping));
  const isUser = ({ arn }: Mapping): boolean => arn.includes(":user/");
  return {
    access: mappings
      .filter((mapping) => !kept.includes(mapping))
      .map((mapping) =>
        isNode(mapping)
          ? {
              principal: mapping.arn,
              type: mapping.groups?.includes("eks:kube-proxy-windows") ? "windows-nodes" : "linux-nodes",
            }
          : entryOf(mapping),
      ),
    awsAuth: listOf(kept) && { roles: kept.filter((each) => !isUser(each)), users: kept.filter(isUser) },
  };
}

export function entryOf({ arn, username, groups = [] }: Mapping): Access {
  const policies = groups.includes("system:masters") ? ["ClusterAdmin"] : [];
  return { principal: arn, policies, groups: groups.filter((group) => group !== "system:masters"), username };
}

/** `implied` says who else the source tool made admin, if it did. */
export function withAdmin(entries: Access[], { admin }: ConvertOptions, implied?: [Key, string]): Access[] {
  const hasAdmin = entries.some(({ policies }) => policies?.includes("ClusterAdmin"));
  const principal = admin ?? (hasAdmin ? undefined : gap("the admin's IAM role (--admin)"));
  if (!principal) implied?.[0].remark("changed", `${implied[1]} Here only those in \`access\` are; --admin adds one.`);
  const all = [...(principal ? [{ principal, policies: ["ClusterAdmin"] }] : []), ...entries];
  return [...groupBy(all, (entry) => entry.principal).values()].map((same) => ({
    principal: same[0].principal,
    type: same.find(({ type }) => type)?.type,
    policies: listOf(same.flatMap(({ policies = [] }) => policies)),
    groups: listOf(same.flatMap(({ groups = [] }) => groups)),
    username: same.find(({ username }) => username)?.username,
  }));
}
