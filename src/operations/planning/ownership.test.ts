import fc from "fast-check";
import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { whoseIs } from "../../checks/change/owners.ts";
import { compileStacks } from "../../stacks/index.ts";
import { OTHERS_KEYS } from "../../stacks/kubernetes/marks.ts";
import { clusterId } from "../observe/identity.ts";
import { madeByOurCluster } from "../teardown/surroundings.ts";
import { isOurs } from "./ownership.ts";

const SHOP = { name: "shop", lock: { id: "1" }, config: { tags: {} } };

test.each([
  [{}, false],
  [{ marks: { Name: "shop", "kubernetes.io/cluster/shop": "owned" } }, false],
  [{ marks: { "slipway:cluster": "shop" } }, false],
  [{ marks: { "slipway:cluster": "shop", "slipway:id": "2" } }, false],
  [{ marks: { "slipway:cluster": "shop", "slipway:id": "1" } }, true],
  [{ marks: { "slipway/cluster": "other" } }, false],
  [{ marks: { "slipway/cluster": "shop" } }, true],
  [{ inState: true }, true],
  [{ hangsFromOurs: true }, true],
])("%j is ours: %s", (evidence, ours) => expect(isOurs(SHOP, evidence)).toBe(ours));

test("a cluster without an id owns what has its name in our tag, and no id", () => {
  const own = (marks) => isOurs({ name: "shop", lock: {} }, { marks: { "slipway:cluster": "shop", ...marks } });
  expect([own({}), own({ "slipway:id": "1" })]).toEqual([true, false]);
});

test.each([
  [{ team: "pay", "slipway:cluster": "other" }, "another Slipway cluster, named other"],
  [{ "argocd.argoproj.io/tracking-id": "pay:/Namespace:/pay" }, "the Argo CD application pay"],
  [{ Owner: "pay" }, "pay"],
  [{ Name: "pay" }, undefined],
])("%j says whose it is", (marks, whose) => expect(whoseIs(marks)).toBe(whose));

const APPLIED = { resources: new Map([["a", { attributes: {} }]]), applied: { lock: { id: "1" } } };
const EMPTY = { resources: new Map() };
const FIRST_RUN = { clusterId: "1", firstRun: true };

test.each([
  ["a new cluster", {}, EMPTY, undefined, expect.stringMatching(/^[0-9a-f]{16}$/)],
  ["a new cluster with a lock", { lockFile: { id: "2" } }, EMPTY, undefined, "2"],
  ["its own lock", { lockFile: { id: "1" } }, APPLIED, undefined, "1"],
  ["a cluster and a lock without ids", { lockFile: {} }, { ...APPLIED, applied: { lock: {} } }, undefined, undefined],
  ["a copy", { resuming: true }, APPLIED, undefined, false],
  ["a copy with a lock of its own", { lockFile: { id: "2" }, appliedHere: true }, APPLIED, undefined, false],
  ["a lost lock, where it was applied", { appliedHere: true }, APPLIED, undefined, "1"],
  ["a renamed file that says so", { takenOver: true }, APPLIED, undefined, "1"],
  ["a first up, finished elsewhere", { resuming: true }, EMPTY, FIRST_RUN, "1"],
  ["a copy's down after that", {}, EMPTY, FIRST_RUN, false],
  [
    "a state with no record",
    { lockFile: { id: "1" } },
    { resources: new Map([["a", { attributes: { tags_all: { "slipway:id": "1" } } }]]) },
    undefined,
    "1",
  ],
])("the id for %s", (_, claim, state, intent, id) => expect(clusterId(claim, state, intent)).toEqual(id));

const [BEFORE, BORN, AFTER] = [1, 2, 3].map((day) => new Date(2027, 0, day));
const balancer = (createdAt, tags = {}) => ({ kind: "load balancer", createdAt, tags });
const volume = (createdAt) => ({ kind: "volume", id: "vol-1", createdAt, tags: { KubernetesCluster: "shop" } });

test.each([
  ["a balancer from our time", {}, balancer(AFTER), true],
  ["an older one in a shared VPC", {}, balancer(BEFORE), false],
  ["an older one in our VPC", { ownsVpc: true }, balancer(BEFORE), true],
  ["one of kOps's", {}, balancer(AFTER, { KubernetesCluster: "shop" }), false],
  ["one beside a namesake", { namesakes: [{ vpcId: "vpc" }] }, balancer(AFTER), false],
  ["one with a namesake in another VPC", { namesakes: [{ vpcId: "other" }] }, balancer(AFTER), true],
  ["one where our cluster never was", { createdAt: undefined }, balancer(AFTER), false],
  ["a volume from our time", {}, volume(AFTER), true],
  ["an older one", { ownsVpc: true }, volume(BEFORE), false],
  ["one with a namesake anywhere", { namesakes: [{ vpcId: "other" }] }, volume(AFTER), false],
  ["an older one that we have mounted", { mounted: ["vol-1"], namesakes: [{}] }, volume(BEFORE), true],
])("down may remove %s", (_, around, thing, ours) => {
  const surroundings = { vpcId: "vpc", createdAt: BORN, namesakes: [], mounted: [], ...around };
  expect(madeByOurCluster(SHOP, surroundings, thing)).toBe(ours);
});

test("shop with eu-web and shop-eu with web share no name", async () => {
  const ssh = { publicKey: "ssh-ed25519 AAAA", from: ["10.0.0.0/8"] };
  const namesOf = async (name, key) => {
    const group = {
      instanceTypes: ["c6in.32xlarge"],
      min: 0,
      max: 1,
      managed: false,
      efa: true,
      role: "arn:aws:iam::111122223333:role/nodes",
      ssh,
    };
    const { resources } = compileStacks(await clusterWith({ name, nodeGroups: { [key]: group } }, { id: name })).aws;
    return [...resources.values()]
      .filter(({ subject }) => subject.path[1] === key)
      .flatMap(({ args }) => [args.name, args.key_name].filter((each) => typeof each === "string"));
  };
  const names = [...(await namesOf("shop", "eu-web")), ...(await namesOf("shop-eu", "web"))];
  expect([names.length, new Set(names).size]).toEqual([10, 10]);
});

test("the provider ignores every label but ours", () => {
  const key = fc.tuple(fc.nat(8), fc.string()).map(([length, rest]) => "slipway/".slice(0, length) + rest);
  fc.assert(
    fc.property(key, (each) => new RegExp(OTHERS_KEYS).test(each) !== each.startsWith("slipway/")),
    { seed: 1, numRuns: 500 },
  );
});
