import { digest } from "../../util/values.ts";
import { fitName, identifier } from "../names.ts";

interface ClusterPlace {
  name: string;
  region: string;
}

/** Buckets and load balancers take neither dots nor underscores. The hash keeps `a.b` apart from `a-b`. */
function plainName({ name, region }: ClusterPlace, length: number): string {
  const plain = name.toLowerCase().replace(/[^a-z0-9]+/g, "-");
  return `${plain.slice(0, length).replace(/-$/, "")}-${digest([name, region])}`;
}

/** The cluster's bucket has this name, followed by the account. */
export function bucketPrefix(place: ClusterPlace): string {
  return `slipway-${plainName(place, 30)}-`;
}

/** Of a load balancer for the API, and of its target group. */
export function balancerName(place: ClusterPlace, side: "internal" | "public"): string {
  return `api-${side.slice(0, 3)}-${plainName(place, 17)}`;
}

export function memberGroupName(cluster: string, member: string): string {
  return `${fitName(cluster, 80)}-control-plane-${member}`;
}

/** The Terraform name of a member's interface, launch template and Auto Scaling group. */
export function memberId(member: string): string {
  return identifier(`control_plane_${member}`);
}
