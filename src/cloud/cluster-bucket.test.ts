import { expect, test } from "vitest";
import { standInS3 } from "../../test/support/stand-in-s3.ts";
import { bucketPrefix } from "../model/self-managed/names.ts";
import { s3Store } from "./cluster-bucket.ts";

test("every call to a cluster's bucket expects the cluster's account to own it", async () => {
  const { aws, requests } = await standInS3();
  const store = s3Store(aws, `${bucketPrefix({ name: "shop", region: "us-west-2" })}111122223333`);
  await Promise.all([store.write("a", {}), store.read("b"), store.list("c/")]);
  expect(requests.map(({ headers }) => headers["x-amz-expected-bucket-owner"])).toEqual(Array(3).fill("111122223333"));
});
