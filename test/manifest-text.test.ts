import fc from "fast-check";
import { expect, test } from "vitest";
import { manifestText } from "../src/config/manifest-text.ts";
import { exactJson, kubectlReads } from "./support/kubectl.ts";

const thing = (spec) => ({ apiVersion: "example.com/v1", kind: "Thing", metadata: { name: "a" }, spec });

test("kubectl reads back the same objects, in a stream like Helm's", async () => {
  const text = fc.oneof(
    fc.string({ unit: "binary" }),
    fc.string({ unit: "binary-ascii" }),
    fc.constantFrom(
      "e\u0301",
      "\\u0041",
      "\\😀",
      "\u0085\u2028\ufeff",
      "<<",
      "null",
      "yes",
      "\n---\n",
      "é".repeat(200),
    ),
  );
  const { value } = fc.letrec((tie) => ({
    value: fc.oneof(
      { maxDepth: 3 },
      text,
      fc.constantFrom(null, true, false, 1e21, 1e-7),
      fc.double({ min: Number.MIN_VALUE, max: Number.MAX_SAFE_INTEGER, noNaN: true }),
      fc.bigInt(2n ** 53n, 2n ** 63n - 1n),
      fc.array(tie("value")),
      fc.dictionary(text, tie("value"), { noNullPrototype: true }),
    ),
  }));
  const objects = fc.sample(value, { seed: 14, numRuns: 500 }).map(thing);
  const stream = objects.map((object) => `---\n${manifestText(object)}\n`).join("");
  expect(stream).toMatch(/^(---\n[ -~]+\n)+$/);
  expect(await kubectlReads(stream)).toEqual(objects);
});

test("it is JSON without astral characters", () => {
  const object = thing({ "e\u0301": ["\0\u007f日本", -9007199254740993n, 0.5, null] });
  expect(exactJson(manifestText({ ...object, status: undefined }))).toEqual(object);
});

test("it hides the words that Helm cuts out of what it renders", () => {
  expect(manifestText(thing("<no value>"))).not.toContain("<no value>");
});
