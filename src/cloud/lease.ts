import { DeleteObjectCommand, GetObjectCommand, PutObjectCommand, S3Client } from "@aws-sdk/client-s3";
import { absentOn } from "../errors.ts";
import type { Aws } from "./aws.ts";

export const HEARTBEAT_SECONDS = 20;
const LAPSE_SECONDS = 120;

export interface LeaseAddress {
  Bucket: string;
  Key: string;
}

/** A process, with its start time so that a later one with the same number is not mistaken for it. */
export interface ProcessId {
  pid: number;
  started?: string;
}

/** Who is changing a cluster. One that is left behind also tells the next run that this one did not finish. */
export interface Lease {
  id: string;
  command: string;
  user: string;
  host: string;
  /** Process numbers mean something only to those who share this. */
  machine: string;
  since: string;
  until: string;
  /** Slipway's own first, then the engines that it started. */
  processes: ProcessId[];
  /** Each run takes this over from an unfinished one. */
  intent?: Intent;
}

/** What a run writes down before it acts, because it is all the proof that the next run would have. */
export interface Intent {
  /** The lock's id, should the lock be lost before the state has it. */
  clusterId?: string;
  /** The cluster has never been up. */
  firstRun?: boolean;
  /** Addresses and Helm releases that it found free, and set out to make. */
  creating?: string[];
  /** Of a teardown: when the control plane was made, and the log group that it has listed. */
  createdAt?: string;
  logGroup?: string;
}

export async function readLease(aws: Aws, address: LeaseAddress): Promise<{ lease: Lease; etag?: string } | undefined> {
  const object = await aws
    .client(S3Client)
    .send(new GetObjectCommand(address))
    .catch(absentOn("NoSuchKey", "NoSuchBucket"));
  return object?.Body && { lease: JSON.parse(await object.Body.transformToString()), etag: object.ETag };
}

/** Writes only if the object is still the one with `etag`, or still absent. Gives whether it did. */
export async function writeLease(
  aws: Aws,
  address: LeaseAddress,
  lease: Lease,
  etag: string | undefined,
): Promise<boolean> {
  const put = new PutObjectCommand({
    ...address,
    Body: JSON.stringify(lease),
    ServerSideEncryption: "AES256",
    ...(etag ? { IfMatch: etag } : { IfNoneMatch: "*" }),
  });
  const written = await aws
    .client(S3Client)
    .send(put)
    .catch(absentOn("PreconditionFailed", "ConditionalRequestConflict", "NoSuchKey"));
  // A write whose answer was lost is sent again, and then finds itself in the way.
  return written !== undefined || JSON.stringify((await readLease(aws, address))?.lease) === JSON.stringify(lease);
}

/** Changes the lease if it is still the one with this id. Gives whether it was. */
export async function amendLease(
  aws: Aws,
  address: LeaseAddress,
  id: string,
  change: (lease: Lease) => Partial<Lease>,
): Promise<boolean> {
  for (;;) {
    const current = await readLease(aws, address);
    if (current?.lease.id !== id) return false;
    if (await writeLease(aws, address, { ...current.lease, ...change(current.lease) }, current.etag)) return true;
  }
}

export async function deleteLease(aws: Aws, address: LeaseAddress): Promise<void> {
  await aws.client(S3Client).send(new DeleteObjectCommand(address));
}

export function renewed(): Pick<Lease, "until"> {
  return { until: new Date(Date.now() + LAPSE_SECONDS * 1000).toISOString() };
}

/** A new id, so that the holder's heartbeat cannot bring it back. */
export function givenUp({ id }: Lease): Partial<Lease> {
  return { id: `${id} (ended)`, until: new Date(0).toISOString() };
}
