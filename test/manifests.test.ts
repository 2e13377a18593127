import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { manifestText } from "../src/config/manifest-text.ts";
import { loadProject } from "../src/config/project.ts";
import { MINIMAL, userFolder } from "./support/folder.ts";
import { kubectlReads } from "./support/kubectl.ts";

const folder = userFolder();
const thing = (spec) => `apiVersion: example.com/v1\nkind: Thing\nmetadata: { name: a }\nspec:\n  ${spec}`;
const things = (specs) => specs.map((spec) => `---\n${thing(spec)}\n`).join("");
const json = (spec) => `{"apiVersion":"example.com/v1","kind":"Thing","metadata":{"name":"a"},"spec":${spec}}`;

async function slipwayReads(text) {
  folder.write("a.yaml", text);
  const { attachments } = await loadProject({ ...MINIMAL, manifests: ["a.yaml"] }, folder.path);
  return attachments.manifests.map(({ object }) => object);
}

async function expectSame(text) {
  const [ours, theirs] = [await slipwayReads(text), await kubectlReads(text)];
  expect(ours).toEqual(theirs);
  expect(await kubectlReads(ours.map((object) => `---\n${manifestText(object)}\n`).join(""))).toEqual(theirs);
}

const pieces = (words) => fc.array(fc.constantFrom(...words.split(" ")), { minLength: 1, maxLength: 5 });
const word = fc
  .oneof(
    pieces("0 0 1 7 8 9 42 . . e E _ - + x X o O b B f : 0x 0b 0o").map((parts) => parts.join("")),
    fc.mixedCase(fc.constantFrom("y", "n", "yes", "no", "on", "off", "true", "false", "nan", "inf", "é日😀")),
    fc.constantFrom(".", "e2", "123e456", "1e18", "1e21", "1e-7", "1:30", "2001-12-14", "2001-12-14T21:59:43.10Z", "="),
    fc
      .tuple(
        fc.constantFrom("", "-", "+"),
        fc.constantFrom(["", 10], ["0", 8], ["0x", 16], ["0b", 2]),
        fc.constantFrom(53n, 63n, 64n, 70n),
        fc.bigInt(-2n, 2n),
      )
      .map(([sign, [prefix, base], bits, off]) => sign + prefix + (2n ** bits + off).toString(base)),
  )
  .filter((text) => !/^-$|:$/.test(text));

test("plain values", () => {
  const words = [...fc.sample(word, { seed: 14, numRuns: 4000 }), "", "~", "null", "Null", "nULL", "<<"];
  return expectSame(things(words.map((each) => `value: ${each}`)));
});

test("plain keys", () => {
  // kubectl refuses a key that only fits an unsigned integer.
  const keys = fc.sample(word, { seed: 15, numRuns: 2000 }).filter(({ length }) => length < 18);
  return expectSame(things(keys.map((key) => `${key}: 1`)));
});

test("text in every style", () => {
  const text = fc.string({ unit: fc.constantFrom(..."ab  \n\n\t#:-'\"\\{[,é😀\u0301") });
  const style = fc.constantFrom("PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED");
  const written = fc
    .sample(fc.tuple(text, style), { seed: 16, numRuns: 1000 })
    .map(([each, defaultStringType]) =>
      stringify(JSON.parse(json(JSON.stringify([`a${each}`]))), { defaultStringType, defaultKeyType: "PLAIN" }),
    );
  return expectSame(written.join("---\n"));
});

test.each([
  ["merge keys", thing('a: &a { p: 1, q: 1, "80": 1 }\n  b: { p: 2, <<: *a, q: 2, "80": 2, "<<": 3 }')],
  ["several merges", thing("a: { <<: [{ p: 1 }, { p: 2, q: 2, r: 2 }], <<: { q: 3 } }")],
  [
    "tags",
    thing('a: [!!str 1, !!int "0x1", !!float 1, !!bool "yes", !!binary aGk=, !own 1, !own { a: 1 }, !!null ""]'),
  ],
  ["loose indentation", thing('a: [\n  1,\n  "b\n  c"\n]')],
  ["a block with no last line end", thing("a: |\n    text")],
  ["a BOM and CRLF", `\uFEFF${thing("a: |\n    one\n    two\n")}`.replaceAll("\n", "\r\n")],
  ["empty documents", `---\n# nothing\n---\n${thing("a: 1")}\n...\n---\nnull\n--- # end\n`],
  ["names that JavaScript has", thing("__proto__: { a: 1 }\n  constructor: 1\n  toJSON: 1")],
  ["JSON", json('[9007199254740993, 1E2, "\\ud83d\\ude00 \\/ \u2028 \u0085 \u007f",\n\t"yes"]')],
  ["JSON objects in a row", `${json('"} {"')}\n${json(2)}${json(3)}`],
  ["lists", `apiVersion: v1\nkind: List\nitems:\n- ${json(1)}\n- ${json(2)}`],
  ["a list of one kind", "apiVersion: v1\nkind: ConfigMapList\nitems:\n- metadata: { name: a }"],
])("%s", (_, text) => expectSame(text));

test.each(["a: .inf", "a: .nan", "~: 1", "a: !!int b", "a: { <<: 1 }", "a: *b", "{ a: 1 }: 1", "a: {{ b }}"])(
  "both refuse %s",
  async (spec) => {
    await expect(kubectlReads(thing(spec))).rejects.toThrow();
    await expect(slipwayReads(thing(spec))).rejects.toThrow("a.yaml");
  },
);
