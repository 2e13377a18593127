import type { EksCluster } from "../cluster.ts";
import { actions, allow, type Statement } from "../iam.ts";
import { withAddonRole } from "./amend.ts";

const NAME = "aws-mountpoint-s3-csi-driver";

export function s3Driver(cluster: EksCluster): EksCluster {
  const { buckets = [], readOnlyBuckets = [] } = cluster.addons.find(({ name }) => name === NAME) ?? {};
  const on = (names: string[], verbs: string, suffix: string): Statement[] =>
    names.length > 0
      ? [
          allow(
            actions("s3", verbs),
            names.map((name) => `arn:${cluster.partition}:s3:::${name}${suffix}`),
          ),
        ]
      : [];
  const all = [...buckets, ...readOnlyBuckets];
  const statements = [
    ...on(all, "ListBucket", ""),
    ...on(all, "GetObject", "/*"),
    ...on(buckets, "AbortMultipartUpload DeleteObject PutObject", "/*"),
  ];
  return withAddonRole(cluster, NAME, (role) => ({ statements: [...statements, ...role.statements] }));
}
