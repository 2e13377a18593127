import { unique } from "../../util/values.ts";
import { EBS_DRIVER } from "../addons.ts";
import type { EksCluster } from "../cluster.ts";
import { actions, allow } from "../iam.ts";
import { withAddonRole } from "./amend.ts";

/** Whoever makes the volumes must be able to use the storage classes' keys, or claims stay Pending. In Auto Mode that is EKS. */
export function volumeKeys(cluster: EksCluster): EksCluster {
  const keys = unique(cluster.storageClasses.flatMap(({ key }) => key ?? []));
  if (keys.length === 0) return cluster;
  const statements = [
    allow(actions("kms", "Decrypt DescribeKey Encrypt GenerateDataKey* ReEncrypt*"), keys),
    allow(["kms:CreateGrant"], keys, { Bool: { "kms:GrantIsForAWSResource": "true" } }),
  ];
  const { role } = cluster.controlPlane;
  const controlPlane = {
    ...cluster.controlPlane,
    role: { ...role, statements: [...role.statements, ...(cluster.config.autoMode ? statements : [])] },
  };
  return withAddonRole({ ...cluster, controlPlane }, EBS_DRIVER, (own) => ({
    statements: [...own.statements, ...statements],
  }));
}
