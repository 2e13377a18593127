import { formatRecord } from "../config/record.ts";
import { PROVIDERS, type ProviderName } from "../facts/components.ts";
import type { Cluster } from "../model/cluster.ts";
import { backendOf, type StackName } from "../model/state.ts";
import { call, inModule, type ValueMap } from "../terraform/expression.ts";
import { Stack } from "../terraform/stack.ts";

export const RECORD_OUTPUT = "slipway";

/** What both stacks start from: their providers' versions, their backend, and a record of what they were made from. */
export function rootStack(
  cluster: Cluster,
  name: StackName,
  providers: ProviderName[],
  tagsFor?: Stack["tagsFor"],
): Stack {
  const stack = new Stack(tagsFor);
  const { config, lock } = cluster;
  const backend = backendOf(cluster, name);
  const required = providers.map((provider) => [
    provider,
    { source: `hashicorp/${provider}`, version: lock.providers[provider] ?? PROVIDERS[provider] },
  ]);
  stack.block("versions", {
    comment: `Written by Slipway for the cluster ${cluster.name}. It runs without Slipway, on OpenTofu or Terraform.`,
    header: ["terraform"],
    body: { required_version: ">= 1.10" },
    children: [
      { header: ["required_providers"], body: Object.fromEntries(required) },
      {
        header: ["backend", backend.type],
        body: backend.settings as ValueMap,
        comment: config.state || cluster.account ? undefined : "Name the bucket with: init -backend-config=bucket=NAME",
      },
    ],
  });
  // As an output it lands in the state, whatever the backend, so that any machine can see what was last applied.
  stack.asset("slipway.json", formatRecord(cluster));
  stack.output(
    RECORD_OUTPUT,
    "The config and lock that this stack was compiled from.",
    call("file", inModule("slipway.json")),
    true,
  );
  return stack;
}
