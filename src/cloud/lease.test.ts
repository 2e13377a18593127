import { expect, test } from "vitest";
import { standInS3 } from "../../test/support/stand-in-s3.ts";
import { amendLease, givenUp, readLease, writeLease } from "./lease.ts";

const ADDRESS = { Bucket: "states", Key: "lease.json" };
const PATH = "/states/lease.json";

test("a lease is written as format 1", async () => {
  const { aws, objects } = await standInS3();
  await writeLease(aws, ADDRESS, { id: "a" }, undefined);
  expect(JSON.parse(objects.get(PATH))).toEqual({ format: 1, id: "a" });
});

test("a write whose answer was lost still counts", async () => {
  const { aws, objects } = await standInS3(({ method, body }) => {
    if (method !== "PUT") return undefined;
    objects.set(PATH, body);
    return [412, "<Error><Code>PreconditionFailed</Code></Error>"];
  });
  expect(await writeLease(aws, ADDRESS, { id: "a" }, undefined)).toBe(true);
});

test("a lease without a format is format 1, and an amend keeps the fields that it does not know", async () => {
  const { aws, objects } = await standInS3();
  objects.set(PATH, JSON.stringify({ id: "a", later: { x: 1 } }));
  expect(await amendLease(aws, ADDRESS, "a", () => ({ command: "up" }))).toBe(true);
  expect(JSON.parse(objects.get(PATH))).toEqual({ format: 1, id: "a", later: { x: 1 }, command: "up" });
});

test("a lease of a newer format is refused, and left as it is", async () => {
  const { aws, objects, requests } = await standInS3();
  objects.set(PATH, JSON.stringify({ format: 2, id: "a" }));
  await expect(readLease(aws, ADDRESS)).rejects.toMatchObject({ fix: "Upgrade Slipway." });
  await expect(amendLease(aws, ADDRESS, "a", givenUp)).rejects.toMatchObject({ fix: "Upgrade Slipway." });
  expect(requests.filter(({ method }) => method !== "GET")).toEqual([]);
});
