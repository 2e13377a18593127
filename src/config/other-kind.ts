import { isDeepStrictEqual } from "node:util";
import type { Path } from "../util/path.ts";
import type { RawFinding } from "./finding.ts";
import { defaultAt } from "./shape.ts";

const NO_POD_ROLES = "Pods have no IAM roles here. Give the node group the rights, with `podsUseNodeRole`.";
const NO_CLOUDWATCH = "Remove it. The control plane's pods log like any others.";

/** Advice only, by the name of a key: the schema decides what is refused. */
const INSTEAD: Record<string, string> = {
  awsAuth: "Use `controlPlane.oidc`.",
  fargateProfiles: "Use a node group.",
  addons: "Install their charts with `charts`. CoreDNS, kube-proxy and the EBS driver are there already.",
  oidcProvider: NO_POD_ROLES,
  serviceAccounts: NO_POD_ROLES,
  autoMode: "Use node groups.",
  karpenter: "Use node groups and `clusterAutoscaler`.",
  capabilities: "Install their charts with `charts`.",
  cni: "Remove it. Pods get their addresses from `controlPlane.podCidr`.",
  ipFamily: "Use ipv4.",
  logs: NO_CLOUDWATCH,
  logKey: NO_CLOUDWATCH,
  logRetentionDays: NO_CLOUDWATCH,
  encryption: "Remove it. Secrets are always encrypted, with a key in the cluster's bucket.",
  role: "Remove it. Slipway makes the control plane's role, and the controllers use that.",
  securityGroup: "List it in `securityGroups`.",
  deletionProtection: "Remove it. `up` deletes neither the volumes nor the bucket unless told to.",
  tier: "Use `instanceType`.",
  managed: "Remove it. Every group is an Auto Scaling group.",
  os: "Remove it. Nodes run Debian 13, or an `image` made from it.",
  imageType: "Use `image`.",
  capacity: "Use on-demand or spot.",
};

/** Off, empty, or what EKS does anyway. A base file that both kinds of cluster extend may well have such keys. */
export function asksForNothing(path: Path, value: unknown): boolean {
  const usual = defaultAt(path);
  const isOff = !value || (typeof value === "object" && Object.keys(value).length === 0);
  return isDeepStrictEqual(value, usual) || (isOff && !["boolean", "number"].includes(typeof (usual || "")));
}

/** For a key or a value that only the other kind of control plane has. */
export function otherKind(path: Path, selfManaged: boolean): RawFinding {
  const key = String(path.at(-1));
  const [rule, where, fix] = selfManaged
    ? ["only-on-eks", "with a self-managed control plane", INSTEAD[key] ?? "Remove it."]
    : ["only-self-managed", "on EKS", "Remove it, or set `type: self-managed`."];
  return { rule, severity: "error", path, message: `\`${key}\` has no effect ${where}.`, fix };
}
