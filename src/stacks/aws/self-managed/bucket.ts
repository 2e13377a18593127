import { BUCKET_KEYS } from "../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { allow, type Statement } from "../../../model/iam.ts";
import { bucketPrefix } from "../../../model/self-managed/names.ts";
import { jsonencode, Reference, type Text, text } from "../../../terraform/expression.ts";
import type { Dependency, Resource, Stack } from "../../../terraform/stack.ts";
import { unique } from "../../../util/values.ts";
import { policyDocument } from "../iam.ts";
import { addons } from "./addons/index.ts";

export type Bucket = Resource<"aws_s3_bucket">;

const SUBJECT = { label: "bucket with the keys and the etcd snapshots", path: ["controlPlane", "backupRetentionDays"] };
const SECRET = ["pki/*", "backups/*"];

function objects({ arn }: Bucket, ...patterns: string[]): Text[] {
  return patterns.map((pattern) => text`${arn}/${pattern}`);
}

export function bucket(stack: Stack, cluster: SelfManagedCluster): Bucket {
  if (!cluster.account) stack.block("bucket", { header: ["data", "aws_caller_identity", "current"], body: {} });
  const account = cluster.account ?? new Reference("data.aws_caller_identity.current.account_id");
  const made = stack.scope("bucket", SUBJECT).resource("aws_s3_bucket", "cluster", {
    bucket: text`${bucketPrefix(cluster)}${account}`,
    force_destroy: true,
  });
  stack.output("bucket", "The bucket with the cluster's keys and snapshots.", made.bucket);
  return made;
}

/** The control plane can delete nothing, and so cannot destroy its own keys or snapshots. */
export function controlPlaneAccess(bucket: Bucket): Statement[] {
  return [
    // Without this, S3 would not tell a missing object from a forbidden one.
    allow(["s3:ListBucket"], bucket.arn),
    allow(["s3:GetObject"], objects(bucket, ...SECRET, "addons/*", "orders/*", "members/*")),
    allow(["s3:PutObject"], objects(bucket, ...SECRET, "join/*", "public/*", "reports/*", "members/*")),
  ];
}

export function workerAccess(bucket: Bucket): Statement {
  return allow(["s3:GetObject"], objects(bucket, "join/*"));
}

/** Gives what must be in place before a machine writes the first secret. */
export function uploadObjects(
  stack: Stack,
  cluster: SelfManagedCluster,
  made: Bucket,
  roles: { controlPlane: Text; workers: Text[] },
): Dependency[] {
  const scope = stack.scope("bucket", SUBJECT);
  const { bucket } = made;
  const closed = scope.resource("aws_s3_bucket_public_access_block", "cluster", {
    bucket,
    block_public_acls: true,
    block_public_policy: true,
    ignore_public_acls: true,
    restrict_public_buckets: true,
  });
  const versioning = scope.resource("aws_s3_bucket_versioning", "cluster", {
    bucket,
    versioning_configuration: { status: "Enabled" },
  });
  const encryption = scope.resource("aws_s3_bucket_server_side_encryption_configuration", "cluster", {
    bucket,
    rule: [{ apply_server_side_encryption_by_default: { sse_algorithm: "AES256" } }],
  });
  const expire = (prefix: string, days?: number) => ({
    id: prefix.slice(0, -1),
    status: "Enabled",
    filter: [{ prefix }],
    expiration: [days ? { days } : { expired_object_delete_marker: true }],
    noncurrent_version_expiration: [{ noncurrent_days: 1 }],
  });
  scope.resource("aws_s3_bucket_lifecycle_configuration", "cluster", {
    bucket,
    rule: [
      expire(BUCKET_KEYS.backups, cluster.controlPlane.backupRetentionDays),
      expire("join/"),
      expire(BUCKET_KEYS.reports),
    ],
    depends_on: [versioning],
  });
  const policy = scope.resource("aws_s3_bucket_policy", "cluster", {
    bucket,
    policy: policyDocument(bucketPolicy(cluster, made, roles)),
    depends_on: [closed],
  });
  const manifest = stack
    .scope("addons", { label: "pod network and AWS controllers", path: ["controlPlane", "podNetwork"] })
    .resource("aws_s3_object", "addons", {
      bucket,
      key: BUCKET_KEYS.addons,
      content_type: "application/json",
      content: jsonencode({ apiVersion: "v1", kind: "List", items: addons(cluster) }),
      // An object takes ten tags at most.
      override_provider: { default_tags: { tags: {} } },
    });
  return [policy, versioning, encryption, manifest];
}

/** Denials, because an account's read-only roles can usually read every bucket, and here that would make them root. */
function bucketPolicy(
  cluster: SelfManagedCluster,
  bucket: Bucket,
  roles: { controlPlane: Text; workers: Text[] },
): Statement[] {
  const admins = unique(cluster.access.map(({ principal }) => principal));
  const deny = (Sid: string, Action: string[], Resource: Text[], Condition: object): Statement => ({
    ...{ Sid, Effect: "Deny", Principal: "*" },
    ...{ Action, Resource, Condition },
  });
  const unless = (...arns: Text[]): object => ({
    ArnNotEquals: { "aws:PrincipalArn": [roles.controlPlane, ...admins, ...arns] },
  });
  const existing = unique(cluster.nodeGroups.flatMap(({ role }) => role.existingArn ?? []));
  const read = ["s3:GetObject", "s3:GetObjectVersion"];
  return [
    deny("OnlyTls", ["s3:*"], [bucket.arn, ...objects(bucket, "*")], { Bool: { "aws:SecureTransport": "false" } }),
    deny("OnlyAdminsReadSecrets", read, objects(bucket, ...SECRET), unless()),
    deny("OnlyNodesReadTokens", read, objects(bucket, "join/*"), unless(...roles.workers)),
    deny("OnlyAdminsWrite", ["s3:PutObject"], objects(bucket, "*"), unless()),
    deny("KeysAreWrittenOnce", ["s3:PutObject"], objects(bucket, "pki/*"), { Null: { "s3:if-none-match": "true" } }),
    {
      ...allow(["s3:GetObject", "s3:ListBucket"], [bucket.arn, ...objects(bucket, "pki/*", "public/*", "reports/*")]),
      Sid: "AdminsSignIn",
      Principal: { AWS: admins },
    },
    ...(existing.length > 0 ? [{ ...workerAccess(bucket), Sid: "NodesJoin", Principal: { AWS: existing } }] : []),
  ];
}
