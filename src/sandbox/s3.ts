import { HeadBucketCommand, ListBucketsCommand, S3Client } from "@aws-sdk/client-s3";
import { absentOn } from "../util/errors.ts";
import type { Moto } from "./moto.ts";
import { AwsError, type RecordedCall } from "./protocol.ts";

/** moto ignores `ExpectedBucketOwner`. S3 refuses the call when the bucket is another account's. */
export async function requireBucketOwner(moto: Moto, { region, url }: RecordedCall, expected: string): Promise<void> {
  if (!/^\d{12}$/.test(expected))
    throw new AwsError("InvalidBucketOwnerAWSAccountID", "The expected bucket owner must be an AWS account ID.");
  const [, Bucket] = url.pathname.split("/");
  const s3 = moto.client(S3Client, { account: expected, region });
  if (!(await s3.send(new HeadBucketCommand({ Bucket })).catch(absentOn("NotFound", "NoSuchBucket")))) return;
  const { Buckets = [] } = await s3.send(new ListBucketsCommand());
  if (!Buckets.some(({ Name }) => Name === Bucket)) throw new AwsError("AccessDenied", "Access Denied", 403);
}
