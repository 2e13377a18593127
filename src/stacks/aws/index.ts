import type { Cluster } from "../../model/cluster.ts";
import { ADDRESS_TAG, ownedTag } from "../../model/names.ts";
import type { ResourceType, Stack } from "../../terraform/stack.ts";
import { nonEmpty } from "../../util/values.ts";
import { rootStack } from "../root.ts";
import { TRAITS } from "../traits.ts";
import { eks } from "./eks.ts";
import { network } from "./network.ts";
import { selfManaged } from "./self-managed/index.ts";

/** The tags that a resource has for its type, beside the provider's and its own. */
function tagsFor(cluster: Cluster, type: ResourceType, address: string): Record<string, string> | undefined {
  const { proof, owned } = TRAITS[type];
  return nonEmpty({
    ...(owned && cluster.kind === "self-managed" && ownedTag(cluster)),
    ...(proof === "address-tag" && { [ADDRESS_TAG]: address }),
  });
}

export function awsStack(cluster: Cluster): Stack {
  const stack = rootStack(cluster, "aws", ["aws"], (type, address) => tagsFor(cluster, type, address));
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
  if (cluster.kind === "eks") eks(stack, cluster, vpc);
  else selfManaged(stack, cluster, vpc);

  // A prefix keeps the user's files from replacing ours, and keeps the endings that Terraform gives a meaning.
  for (const [file, content] of Object.entries(cluster.attachments.terraform)) {
    stack.asset(/^[^/]+\.(tf|tofu)(\.json)?$/.test(file) ? `own_${file}` : file, content);
  }
  return stack;
}
