import type { Problem } from "../config/finding.ts";
import { nearest } from "../config/suggest.ts";
import type { Cluster } from "../model/cluster.ts";
import { ACCESS_RULES } from "./access.ts";
import { ADDON_RULES } from "./addons.ts";
import { ARN_RULES } from "./arns.ts";
import { BOOT_RULES } from "./boot.ts";
import { CLUSTER_RULES } from "./cluster.ts";
import { CONTROL_PLANE_RULES } from "./control-plane.ts";
import { fargateProfile } from "./fargate.ts";
import { FEATURE_RULES } from "./features/index.ts";
import { IDENTITY_RULES } from "./identity.ts";
import { INSTANCE_TYPE_RULES } from "./instance-types.ts";
import { LABEL_RULES } from "./labels.ts";
import { NETWORK_RULES } from "./network.ts";
import { IMAGE_RULES } from "./node-image.ts";
import { NODE_RULES } from "./nodes.ts";
import { OUTPUT_RULES, outputProblems } from "./output.ts";
import { PLACEMENT_RULES } from "./placement.ts";
import { RANGE_RULES } from "./ranges.ts";
import { READING_RULES } from "./reading.ts";
import { type Rule, rule, warning } from "./rule.ts";
import { SELF_MANAGED_RULES } from "./self-managed.ts";
import { STORAGE_RULES } from "./storage.ts";
import { subnetCapacity } from "./subnet-capacity.ts";
import { TAG_RULES } from "./tags.ts";
import { WORKLOAD_RULES } from "./workloads.ts";
import { ZONE_RULES } from "./zones.ts";

/** By the headings of docs/checks.md. */
export const RULES_BY_SUBJECT: Record<string, Rule<Cluster>[]> = {
  Files: READING_RULES,
  Cluster: [...CLUSTER_RULES, ...CONTROL_PLANE_RULES, ...TAG_RULES, ...ARN_RULES],
  Network: [...RANGE_RULES, ...ZONE_RULES, ...NETWORK_RULES, subnetCapacity],
  Access: [...ACCESS_RULES, ...IDENTITY_RULES],
  Nodes: [...INSTANCE_TYPE_RULES, ...IMAGE_RULES, ...NODE_RULES, ...LABEL_RULES, ...BOOT_RULES, fargateProfile],
  "Add-ons, storage and charts": [...ADDON_RULES, ...PLACEMENT_RULES, ...STORAGE_RULES, ...WORKLOAD_RULES],
  Features: FEATURE_RULES,
  "Self-managed control planes": SELF_MANAGED_RULES,
};

const MODEL_RULES = Object.values(RULES_BY_SUBJECT).flat();

export const unknownRule = rule(
  "unknown-rule",
  "A name in `ignoreWarnings` that is nearly a rule's is a slip.",
  function* ({ config }: Cluster) {
    const names = [...MODEL_RULES, ...OUTPUT_RULES].map(({ name }) => name);
    for (const [index, name] of config.ignoreWarnings.entries()) {
      const meant = !names.includes(name) && nearest(name, names, 2);
      if (meant) yield warning(["ignoreWarnings", index], `There is no rule ${name}.`, `Did you mean ${meant}?`);
    }
  },
);

export const RULES = [...MODEL_RULES, unknownRule, ...OUTPUT_RULES];

export function findProblems(cluster: Cluster): Problem[] {
  const problems = [...MODEL_RULES, unknownRule].flatMap((each) => each.find(cluster));
  const hasErrors = problems.some(({ severity }) => severity === "error");
  return [...problems, ...outputProblems(cluster, hasErrors)];
}
