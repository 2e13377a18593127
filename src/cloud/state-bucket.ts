import * as S3 from "@aws-sdk/client-s3";
import { partitionOf } from "../facts/regions.ts";
import type { Encryption } from "../model/cluster.ts";
import { absentOn, SlipwayError } from "../util/errors.ts";
import type { Aws } from "./aws.ts";

const KEEP_OLD_STATES_DAYS = 365;

/** A bucket of Slipway's own is named with its owner in every call. The user's may be in any account. */
export interface BucketAddress {
  Bucket: string;
  ExpectedBucketOwner?: string;
}

/** `owner` guards against someone else having taken a name that is easy to guess. */
export async function bucketExists(aws: Aws, Bucket: string, owner?: string): Promise<boolean> {
  const head = aws.client(S3.S3Client).send(new S3.HeadBucketCommand({ Bucket, ExpectedBucketOwner: owner }));
  const found = await head.catch(absentOn("NotFound", "NoSuchBucket")).catch((cause) => {
    const reason = { 301: "is in another region", 403: "is not yours to read" }[
      cause.$metadata?.httpStatusCode as number
    ];
    if (!reason) throw cause;
    throw new SlipwayError(`The state bucket ${Bucket} ${reason}.`, {
      key: "state",
      fix: "Check your permissions, or name another bucket or its region in `state`.",
      cause,
    });
  });
  return found !== undefined;
}

export async function objectExists(aws: Aws, bucket: BucketAddress, Key: string): Promise<boolean> {
  const head = aws.client(S3.S3Client).send(new S3.HeadObjectCommand({ ...bucket, Key }));
  return (await head.catch(absentOn("NotFound"))) !== undefined;
}

/** Gives nothing when there is no default, or none that we may read. */
export async function readEncryption(aws: Aws, bucket: BucketAddress): Promise<Encryption | undefined> {
  const answer = await aws
    .client(S3.S3Client)
    .send(new S3.GetBucketEncryptionCommand(bucket))
    .catch(
      absentOn("AccessDenied", "NoSuchBucket", "NotImplemented", "ServerSideEncryptionConfigurationNotFoundError"),
    );
  const [rule] =
    answer?.ServerSideEncryptionConfiguration?.Rules?.flatMap(
      (each) => each.ApplyServerSideEncryptionByDefault ?? [],
    ) ?? [];
  if (!rule) return undefined;
  const { SSEAlgorithm: algorithm, KMSMasterKeyID: key } = rule;
  if (algorithm === "AES256") return { algorithm };
  // A bare id or alias would be looked up in the caller's account, and the engine cannot ask for two layers.
  return algorithm === "aws:kms" && (!key || key.startsWith("arn:")) ? { algorithm, key: key || undefined } : {};
}

/** Versioning comes last, so a bucket that has it has all the rest, even if a run was killed in between. */
export async function ensureStateBucket(aws: Aws, bucket: BucketAddress): Promise<void> {
  const s3 = aws.client(S3.S3Client);
  const { region } = aws.identity;
  const versioning = await s3.send(new S3.GetBucketVersioningCommand(bucket)).catch(absentOn("NoSuchBucket"));
  if (versioning?.Status) return;
  const CreateBucketConfiguration =
    region === "us-east-1" ? undefined : { LocationConstraint: region as S3.BucketLocationConstraint };
  await s3
    .send(new S3.CreateBucketCommand({ Bucket: bucket.Bucket, CreateBucketConfiguration }))
    .catch(absentOn("BucketAlreadyOwnedByYou"));

  const closed = {
    BlockPublicAcls: true,
    BlockPublicPolicy: true,
    IgnorePublicAcls: true,
    RestrictPublicBuckets: true,
  };
  // Every lock and heartbeat leaves an old version behind.
  const expiry = {
    ID: "old-versions",
    Status: "Enabled" as const,
    Filter: { Prefix: "" },
    NoncurrentVersionExpiration: { NoncurrentDays: KEEP_OLD_STATES_DAYS },
  };
  const encryption = { Rules: [{ ApplyServerSideEncryptionByDefault: { SSEAlgorithm: "AES256" as const } }] };
  await s3.send(new S3.PutPublicAccessBlockCommand({ ...bucket, PublicAccessBlockConfiguration: closed }));
  await s3.send(new S3.PutBucketEncryptionCommand({ ...bucket, ServerSideEncryptionConfiguration: encryption }));
  await s3.send(
    new S3.PutBucketLifecycleConfigurationCommand({ ...bucket, LifecycleConfiguration: { Rules: [expiry] } }),
  );
  await requireTls(aws, bucket);
  await s3.send(new S3.PutBucketVersioningCommand({ ...bucket, VersioningConfiguration: { Status: "Enabled" } }));
}

async function requireTls(aws: Aws, bucket: BucketAddress): Promise<void> {
  const objects = `arn:${partitionOf(aws.identity.region)}:s3:::${bucket.Bucket}/*`;
  const deny = {
    Effect: "Deny",
    Principal: "*",
    Action: "s3:*",
    Resource: objects,
    Condition: { Bool: { "aws:SecureTransport": "false" } },
  };
  await aws.client(S3.S3Client).send(
    new S3.PutBucketPolicyCommand({
      ...bucket,
      Policy: JSON.stringify({ Version: "2012-10-17", Statement: [deny] }),
    }),
  );
}
