import type { EksConfig } from "../config/schema.ts";
import { digest } from "../util/values.ts";
import { managedPolicy, type Role, roleFor } from "./iam.ts";
import type { Inputs } from "./inputs.ts";
import { fitName, identifier, type Named } from "./names.ts";
import { existingSubnet, type Network, type Subnet, subnetsIn } from "./network.ts";

export interface Selector {
  namespace: string;
  labels: Record<string, string>;
}

export interface FargateProfile extends Named {
  id: string;
  name: string;
  selectors: Selector[];
  subnets: Subnet[];
  role: Role;
  tags: Record<string, string>;
}

export function resolveFargateProfiles(inputs: Inputs<EksConfig>, network: Network): FargateProfile[] {
  const { config } = inputs;
  return Object.entries(config.fargateProfiles).map(([key, profile]) => ({
    label: `Fargate profile ${key}`,
    path: ["fargateProfiles", key],
    id: identifier(key),
    name: fitName(key, 100),
    selectors: profile.selectors.map((selector) =>
      typeof selector === "string" ? { namespace: selector, labels: {} } : selector,
    ),
    subnets: profile.subnets?.map((id) => existingSubnet(inputs, id)) ?? subnetsIn(network, "private"),
    role: roleFor(config, profile.role ? `fargate-${digest(profile.role)}` : "fargate", {
      label: "Fargate role",
      path: ["fargateProfiles"],
      existingArn: profile.role,
      policyArns: [managedPolicy(config, "AmazonEKSFargatePodExecutionRolePolicy")],
    }),
    tags: profile.tags,
  }));
}

export function matchesWildcard(pattern: string, text: string): boolean {
  return new RegExp(
    `^${pattern
      .replace(/[^\w*?]/g, "\\$&")
      .replace(/\*+/g, ".*")
      .replaceAll("?", ".")}$`,
  ).test(text);
}

/** Whether a pod lands on Fargate. Without `labels`: whether any pod of that namespace might. */
export function runsOnFargate(profiles: FargateProfile[], namespace: string, labels?: Record<string, string>): boolean {
  return profiles
    .flatMap(({ selectors }) => selectors)
    .filter((selector) => matchesWildcard(selector.namespace, namespace))
    .some(
      (selector) =>
        !labels ||
        Object.entries(selector.labels).every(
          ([key, value]) => key in labels && matchesWildcard(value, labels[key] ?? ""),
        ),
    );
}
