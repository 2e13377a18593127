import type * as EKS from "@aws-sdk/client-eks";
import type { Lock } from "../config/lock.ts";

/** An EKS cluster as AWS describes it. */
export interface LiveCluster {
  region: string;
  account: string;
  cluster: EKS.Cluster;
  vpc: NonNullable<Lock["vpc"]>;
  /** With the instance type that each group's launch template names, if it does. */
  nodeGroups: (EKS.Nodegroup & { templateInstanceType?: string })[];
  fargateProfiles: EKS.FargateProfile[];
  addons: EKS.Addon[];
  entries: (EKS.AccessEntry & { policies: EKS.AssociatedAccessPolicy[] })[];
  associations: EKS.PodIdentityAssociation[];
  logGroup?: { retentionDays?: number; key?: string; tags?: Record<string, string> };
  oidcProvider?: { arn: string; audiences: string[]; thumbprints: string[]; tags: Record<string, string> };
  /** The Auto Scaling groups that are tagged for the cluster and belong to no managed group. */
  unmanagedGroups: string[];
  identityProviders: string[];
}
