import type { RawFinding } from "../config/finding.ts";
import { nearest } from "../config/suggest.ts";
import type { Cluster } from "../model/cluster.ts";
import { findAll, type Rule, rule, warning } from "./rule.ts";
import { ACCESS_RULES } from "./rules/access.ts";
import { ADDON_RULES } from "./rules/addons.ts";
import { ARN_RULES } from "./rules/arns.ts";
import { BOOT_RULES } from "./rules/boot.ts";
import { CLUSTER_RULES } from "./rules/cluster.ts";
import { CONTROL_PLANE_RULES } from "./rules/control-plane.ts";
import { fargateProfile } from "./rules/fargate.ts";
import { FEATURE_RULES } from "./rules/features/index.ts";
import { IDENTITY_RULES } from "./rules/identity.ts";
import { INSTANCE_TYPE_RULES } from "./rules/instance-types.ts";
import { LABEL_RULES } from "./rules/labels.ts";
import { NETWORK_RULES } from "./rules/network.ts";
import { IMAGE_RULES } from "./rules/node-image.ts";
import { NODE_RULES } from "./rules/nodes.ts";
import { OUTPUT_RULES, outputFindings } from "./rules/output.ts";
import { PLACEMENT_RULES } from "./rules/placement.ts";
import { RANGE_RULES } from "./rules/ranges.ts";
import { READING_RULES } from "./rules/reading.ts";
import { SELF_MANAGED_RULES } from "./rules/self-managed.ts";
import { STORAGE_RULES } from "./rules/storage.ts";
import { subnetCapacity } from "./rules/subnet-capacity.ts";
import { TAG_RULES } from "./rules/tags.ts";
import { WORKLOAD_RULES } from "./rules/workloads.ts";
import { ZONE_RULES } from "./rules/zones.ts";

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
  "A name in `ignoreWarnings` that is nearly a rule's is a typo.",
  function* ({ config }: Cluster) {
    const names = [...MODEL_RULES, ...OUTPUT_RULES].map(({ name }) => name);
    for (const [index, name] of config.ignoreWarnings.entries()) {
      const meant = !names.includes(name) && nearest(name, names, 2);
      if (meant) yield warning(["ignoreWarnings", index], `There is no rule ${name}.`, `Did you mean ${meant}?`);
    }
  },
);

export const RULES = [...MODEL_RULES, unknownRule, ...OUTPUT_RULES];

export function runRules(cluster: Cluster): RawFinding[] {
  const findings = findAll([...MODEL_RULES, unknownRule], cluster);
  const hasErrors = findings.some(({ severity }) => severity === "error");
  return [...findings, ...outputFindings(cluster, hasErrors)];
}
