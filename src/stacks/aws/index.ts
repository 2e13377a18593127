import type { Cluster } from "../../model/cluster.ts";
import { ADDRESS_TAG } from "../../model/names.ts";
import type { Stack } from "../../terraform/stack.ts";
import { merge } from "../../values.ts";
import { rootStack } from "../root.ts";
import { TRAITS } from "../traits.ts";
import { eks } from "./eks.ts";
import { network } from "./network.ts";
import { selfManaged } from "./self-managed/index.ts";

export function awsStack(cluster: Cluster): Stack {
  const stack = rootStack(cluster, "aws", ["aws"]);
  stack.block("providers", {
    header: ["provider", "aws"],
    shape: { default_tags: {}, assume_role: {} },
    body: {
      region: cluster.region,
      allowed_account_ids: cluster.account && [cluster.account],
      assume_role: cluster.role && { role_arn: cluster.role, session_name: "slipway" },
      default_tags: { tags: cluster.tags },
    },
  });

  const vpc = network(stack, cluster);
  stack.output("cluster_name", "The cluster's name.", cluster.name);
  stack.output("region", "The cluster's region.", cluster.region);
  (cluster.controlPlane.type === "eks" ? eks : selfManaged)(stack, cluster, vpc);

  for (const [address, declared] of stack.resources) {
    if (TRAITS[declared.type].proof === "address-tag")
      declared.args = merge(declared.args, { tags: { [ADDRESS_TAG]: address } });
  }
  // A prefix keeps the user's files from replacing ours, and keeps the endings that Terraform gives a meaning.
  for (const [file, content] of Object.entries(cluster.attachments.terraform)) {
    stack.asset(/^[^/]+\.(tf|tofu)(\.json)?$/.test(file) ? `own_${file}` : file, content);
  }
  return stack;
}
