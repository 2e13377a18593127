import { describe, expect, test } from "vitest";
import { account, claim, configMap, namespace } from "../../../test/support/objects.ts";
import { titleOf } from "../../model/objects.ts";
import { merge } from "../../util/values.ts";
import { liveValuesOf } from "./drift.ts";
import { contestedObjects, objectsToRead, planObjects } from "./objects.ts";

const CLUSTER = { name: "hello", lock: {} };
const release = (name, ...objects) => ({
  address: name,
  label: name,
  key: name,
  release: { namespace: "default", name },
  objects,
});
const single = (object, more) => ({ address: "own", label: "own", key: "own", objects: [object], ...more });
const annotated = (object, annotations) => merge(object, { metadata: { annotations, uid: "live" } });
const of = (name, object) =>
  annotated(object, { "meta.helm.sh/release-name": name, "meta.helm.sh/release-namespace": "default" });
const marked = (object) => annotated(object, { "slipway/cluster": "hello" });
const theirs = (object) => annotated(object, {});
const [DATA, API, SHOP] = [claim("data"), account("api"), namespace("shop")];

function planned({ before = [], after = [], live = [], ...more }) {
  const holders = {
    before,
    after,
    reinstalled: [],
    ownReleases: before.map(({ address }) => `default/${address}`),
    ...more,
  };
  const asked = objectsToRead(holders).map(titleOf);
  const addresses = (holders) => holders.map(({ address }) => address).join();
  return planObjects(
    CLUSTER,
    holders,
    live.filter((object) => asked.includes(titleOf(object))),
  ).map(({ action, object, from, to }) => `${action} ${object.metadata.name} ${addresses(from)}>${addresses(to)}`);
}

describe("what happens to an object", () => {
  test.each([
    ["new", { after: [release("a", DATA)] }, ["add data >"]],
    ["unchanged", { before: [release("a", DATA)], after: [release("a", claim("data"))] }, []],
    [
      "edited",
      { before: [release("a", configMap("c"))], after: [release("a", configMap("c", { k: "v" }))] },
      ["change c >"],
    ],
    ["dropped", { before: [release("a", DATA)], after: [release("a")], live: [of("a", DATA)] }, ["delete data >"]],
    ["dropped, and gone already", { before: [release("a", DATA)] }, []],
    [
      "dropped, and another release's by now",
      { before: [release("a", DATA)], live: [of("b", DATA)] },
      ["leave data a>"],
    ],
    ["dropped, and made anew by someone", { before: [release("a", DATA)], live: [theirs(DATA)] }, ["leave data a>"]],
    [
      "dropped, and annotated to be kept",
      { before: [release("a", DATA)], live: [annotated(of("a", DATA), { "helm.sh/resource-policy": "keep" })] },
      ["leave data a>"],
    ],
    [
      "in a renamed chart",
      { before: [release("a", DATA)], after: [release("b", DATA)], live: [of("a", DATA)] },
      ["move data a>b"],
    ],
    [
      "in a release that is installed anew",
      { before: [release("a", DATA)], after: [release("a", DATA)], reinstalled: ["a"], live: [of("a", DATA)] },
      ["move data a>a"],
    ],
    [
      "moved to its own key",
      { before: [release("a", API)], after: [single(API)], live: [of("a", API)] },
      ["move api a>own"],
    ],
    [
      "moved from its own key",
      { before: [single(API)], after: [release("a", API)], live: [marked(API)] },
      ["move api own>a"],
    ],
    ["someone else's", { after: [release("a", DATA)], live: [theirs(DATA)] }, ["take over data >a"]],
    [
      "of an unknown release of the same name",
      { after: [release("a", DATA)], live: [of("a", DATA)] },
      ["take over data >a"],
    ],
    [
      "left by an install that was cut short",
      { after: [release("a", DATA)], ownReleases: ["default/a"], live: [of("a", DATA)] },
      ["move data >a"],
    ],
    ["left by a hand-over that was cut short", { after: [release("a", DATA)], live: [marked(DATA)] }, ["move data >a"]],
    [
      "a namespace that is no longer implied",
      { before: [single(SHOP, { borrowed: true })], live: [marked(SHOP)] },
      ["leave shop own>"],
    ],
    ["a namespace without our mark", { before: [single(SHOP)], live: [theirs(SHOP)] }, ["leave shop own>"]],
    ["a declared namespace", { before: [single(SHOP)], live: [marked(SHOP)] }, ["delete shop >"]],
    [
      "a namespace that still has something of ours",
      { before: [single(SHOP)], after: [release("a", claim("data", "shop"))], live: [marked(SHOP)] },
      ["add data >", "leave shop own>"],
    ],
    [
      "someone's namespace that was implied and is now declared",
      { before: [single(SHOP, { borrowed: true })], after: [single(SHOP)], live: [theirs(SHOP)] },
      ["take over shop >own"],
    ],
  ])("%s", (_, observed, expected) => expect(planned(observed)).toEqual(expected));
});

test("two releases cannot have one object, and a chart may share one with its own key", () => {
  expect(contestedObjects({ after: [release("a", API), release("b", API)] })).toHaveLength(1);
  expect(contestedObjects({ after: [release("a", API), single(API)] })).toEqual([]);
});

test("a record gets the live values of our fields, and of no others", () => {
  const wanted = { spec: { a: 1, added: 1, ports: [{ port: 1 }, { port: 2 }] } };
  const live = { spec: { a: 2, theirs: 2, ports: [{ port: 3, nodePort: 30000 }] }, status: {} };
  expect(liveValuesOf(wanted, live)).toEqual({ spec: { a: 2, ports: [{ port: 3 }] } });
});
