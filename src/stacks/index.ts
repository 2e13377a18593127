import type { Cluster } from "../model/cluster.ts";
import type { StackName } from "../model/state.ts";
import type { Stack } from "../terraform/stack.ts";
import { awsStack } from "./aws/index.ts";
import { kubernetesStack } from "./kubernetes/index.ts";
import { applyOverrides } from "./overrides.ts";

export type Stacks = Record<StackName, Stack>;

export function compileStacks(cluster: Cluster): Stacks {
  const stacks = { aws: awsStack(cluster), kubernetes: kubernetesStack(cluster) };
  applyOverrides(cluster.config.overrides, Object.values(stacks));
  return stacks;
}
