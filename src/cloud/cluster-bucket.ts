import { GetObjectCommand, PutObjectCommand, paginateListObjectsV2, S3Client } from "@aws-sdk/client-s3";
import { absentOn, SlipwayError } from "../util/errors.ts";
import { type Aws, collect } from "./aws.ts";

/** A self-managed cluster's bucket. What is read and written here is JSON. */
export interface Store {
  read<T>(key: string): Promise<T | undefined>;
  write(key: string, value: object): Promise<void>;
  list(prefix: string): Promise<{ key: string; bytes: number }[]>;
}

export function s3Store(aws: Aws, Bucket: string): Store {
  const client = aws.client(S3Client);
  // The name ends in the cluster's account, which need not be the caller's. Anyone could take that name once it is free.
  const bucket = { Bucket, ExpectedBucketOwner: /\d{12}$/.exec(Bucket)?.[0] };
  const refused = (cause: Error): never => {
    if (cause.name !== "AccessDenied") throw cause;
    throw new SlipwayError(`The cluster's bucket ${Bucket} does not let you in, or belongs to another account.`, {
      key: "access",
      fix: "Add your role to `access`, or run as one that is there.",
      cause,
    });
  };
  return {
    async read(Key) {
      const answer = await client
        .send(new GetObjectCommand({ ...bucket, Key }))
        .catch(absentOn("NoSuchKey", "NoSuchBucket"))
        .catch(refused);
      return answer?.Body && JSON.parse(await answer.Body.transformToString());
    },
    async write(Key, value) {
      await client.send(new PutObjectCommand({ ...bucket, Key, Body: JSON.stringify(value) })).catch(refused);
    },
    async list(Prefix) {
      const pages = paginateListObjectsV2({ client }, { ...bucket, Prefix });
      const objects = await collect(pages, (page) => page.Contents).catch(refused);
      return objects.map(({ Key = "", Size = 0 }) => ({ key: Key, bytes: Size }));
    },
  };
}
