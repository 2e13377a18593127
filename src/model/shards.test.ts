import { createHash } from "node:crypto";
import { expect, test } from "vitest";
import { MINIMAL } from "../../test/support/folder.ts";
import { configMap } from "../../test/support/objects.ts";
import { check } from "../index.ts";
import { fitsInRelease, shardsOf, textOf } from "./shards.ts";

const noise = (seed, outputLength) => createHash("shake256", { outputLength }).update(seed).digest("base64");
const manifests = (count) =>
  Array.from({ length: count }, (_, index) => ({ object: configMap(`c${index}`, { a: noise(`${index}`, 1500) }) }));
const places = (shards) =>
  new Map(shards.flatMap(({ suffix, manifests }) => manifests.map(({ object }) => [object.metadata.name, suffix])));

test("what fits stays in one release, under the name that it has always had", () => {
  expect(shardsOf(manifests(100)).map(({ suffix }) => suffix)).toEqual([""]);
});

test("each shard fits, and one more object moves no other", () => {
  const [shards, more] = [shardsOf(manifests(600)), shardsOf(manifests(601))];
  expect(shards.map((shard) => fitsInRelease(shard.manifests.map(({ object }) => textOf(object))))).toEqual([
    true,
    true,
    true,
    true,
  ]);
  expect([...places(shards)].filter(([name, suffix]) => places(more).get(name) !== suffix)).toEqual([]);
});

test("check refuses an object that no release could hold, and takes a larger one that compresses", async () => {
  const rulesFor = async (a) =>
    (await check({ ...MINIMAL, manifests: [configMap("small"), configMap("big", { a })] })).findings.map(
      ({ rule }) => rule,
    );
  expect([await rulesFor(noise("big", 400_000)), await rulesFor("text ".repeat(180_000))]).toEqual([
    ["object-size"],
    [],
  ]);
});

test.each([
  ["helm-hook", { ...configMap("a"), metadata: { name: "a", annotations: { "helm.sh/hook": "pre-install" } } }],
  ["namespace", { apiVersion: "v1", kind: "Namespace", metadata: { name: "default", labels: { a: "b" } } }],
])("%s: a manifest that would not be applied as written is refused", async (rule, object) => {
  expect((await check({ ...MINIMAL, manifests: [object] })).findings).toMatchObject([{ rule, path: "manifests[0]" }]);
});
