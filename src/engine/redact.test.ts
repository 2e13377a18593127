import fc from "fast-check";
import { expect, test } from "vitest";
import { stringify } from "yaml";
import { redactor } from "./redact.ts";

const base64 = (text) => Buffer.from(text).toString("base64");
const hex = (character, digits) => character.codePointAt(0).toString(16).padStart(digits, "0");

/** What Helm, Go, JSON, YAML and the engine do to a string. */
const LAYERS = [
  (text) => JSON.stringify(text),
  (text) => JSON.stringify(text).replace(/[<>&\u0080-\uffff]/g, (each) => `\\u${hex(each, 4)}`),
  (text) => JSON.stringify(text).replace(/[^ -~]/gu, (each) => `\\U${hex(each, 8).toUpperCase()}`),
  ...["PLAIN", "QUOTE_SINGLE", "QUOTE_DOUBLE", "BLOCK_LITERAL", "BLOCK_FOLDED"].map(
    (defaultStringType) => (text) => stringify({ a: { b: text } }, { defaultStringType, lineWidth: 0 }),
  ),
  (text) => text.replaceAll("\n", "\n    "),
  (text) => text.replaceAll(" ", "\n│ "),
];
/** The secrets' letters are in no escape, in no surrounding text and not in the mask. */
const LETTERS = /[ghjkmpqwyzé😀]|\\u00e9|\\ud83d|1F600/iu;
const word = fc.string({ unit: fc.constantFrom(..."ghjkmpqwyzé😀"), minLength: 1, maxLength: 9 });
const awkward = fc.constantFrom(..."\"'\\\n\t\r <>&:#{$%\u001b", "\\n", "\\u0041", "\n  ", "");
const secrets = fc.array(fc.tuple(awkward, word), { minLength: 1, maxLength: 8 }).map((parts) => parts.flat().join(""));
const SEEDED = { seed: 20, numRuns: 500 };

test("a secret is hidden under any three layers of quoting, indenting and wrapping", () => {
  fc.assert(
    fc.property(secrets, fc.array(fc.constantFrom(...LAYERS), { maxLength: 3 }), (secret, layers) => {
      const text = layers.reduce((inner, layer) => layer(inner), `1111 ${secret} 2222`);
      expect(redactor([secret])(text)).toMatch(/1111.*\(secret\).*2222/s);
      expect(redactor([secret])(text)).not.toMatch(LETTERS);
    }),
    SEEDED,
  );
});

test("no piece of a secret can be decoded from base64, at any alignment or width", () => {
  const long = secrets.filter((secret) => secret.length > 4);
  fc.assert(
    fc.property(long, fc.nat(5), fc.integer({ min: 4, max: 76 }), fc.boolean(), (secret, offset, width, quoted) => {
      const encoded = base64(`${"-".repeat(offset)}${quoted ? JSON.stringify(secret) : secret}----`);
      const hidden = redactor([secret])(encoded.replace(new RegExp(`.{${width}}`, "g"), "$&\n"));
      expect(hidden).toMatch(/^[^(]*\(secret\)[^(]*$/);
      // Only the dashes and quotes are left, with the characters that they share with the secret.
      expect(hidden.replace(/\(secret\)|\s|=/g, "").length).toBeLessThanOrEqual(((offset + 6) * 4) / 3 + 3);
    }),
    SEEDED,
  );
});

test.each([
  ["one line", "-----BEGIN KEY-----\nMIIEvQ\n-----END KEY-----", "12: MIIEvQ", "12: (secret)"],
  ["a shortened copy", "0123456789abcdefghij", "name 0123456789abcd...", "name (secret)..."],
  ["another case", "hunter2", "HUNTER2", "(secret)"],
  [
    "Go's map",
    '{"user":"walrus","pins":[12345678]}',
    "map[pins:[1.2345678e+07] user:walrus]",
    "map[pins:[(secret)] user:(secret)]",
  ],
  ["JSON within JSON", JSON.stringify({ a: JSON.stringify({ b: "walrus" }) }), "b=walrus", "b=(secret)"],
  ["Go's escapes", "ab\u001b\u0007cd", '"ab\\x1b\\acd"', '"(secret)"'],
  ["a URL", "p@ss w*rd~", "db://u:p%40ss+w%2Ard~@host", "db://u:(secret)@host"],
  ["its own base64", "pw1", "cHcx", "(secret)"],
  ["decoded base64", base64("hunter2"), "is hunter2", "is (secret)"],
  ["the composed form", "cafe\u0301s", "caf\u00e9s", "(secret)"],
  ["two that overlap", ["abcdef", "defghi"], "abcdefghi", "(secret)"],
])("hides %s", (_, secret, text, hidden) => {
  expect(redactor([secret].flat())(text)).toBe(hidden);
});

test("hides a registry's credentials, which are encoded twice", () => {
  const encoded = base64(JSON.stringify({ auth: base64("me:correct-horse-battery") }));
  expect(redactor(["correct-horse-battery"])(encoded)).toMatch(/^.{1,20}\(secret\).{1,8}$/);
});

test("leaves other text as it is", () => {
  const text = 'Error: "password" is not true\\n\n  at a.b \\U99999999';
  expect(redactor(["", " ", '{"password":"walrus","tls":true,"shard":"a"}'])(text)).toBe(text);
});
