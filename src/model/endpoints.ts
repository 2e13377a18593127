import { ADDONS } from "../facts/addons.ts";
import { unique } from "../util/values.ts";
import type { Cluster } from "./cluster.ts";

export const FOR_NODES = ["s3", "ec2", "ecr.api", "ecr.dkr"];
const FOR_SESSION_MANAGER = ["ssm", "ssmmessages", "ec2messages"];

/** The VPC endpoints to make. Without NAT, that is every service that the enabled features call. */
export function endpointsOf(cluster: Cluster): string[] {
  if (cluster.kind !== "eks" || cluster.network.nat !== "none") return unique(cluster.config.network.endpoints);
  const { config, identities, addons, nodeGroups } = cluster;
  const needed = [
    ...FOR_NODES,
    ...identities.flatMap(({ method, calls }) => [method === "irsa" ? "sts" : "eks-auth", ...calls]),
    ...addons.flatMap(({ name }) => ADDONS[name]?.endpoints ?? []),
    ...(nodeGroups.some(({ ssm }) => ssm) ? FOR_SESSION_MANAGER : []),
  ];
  return unique([...needed, ...config.network.endpoints]);
}
