import { mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { afterAll, describe, expect, it } from "vitest";
import { check, compile } from "../api/offline.ts";
import { digest } from "../util/values.ts";
import { loadProject } from "./project.ts";

const folder = mkdtempSync(join(tmpdir(), "slipway-config-"));
afterAll(() => rmSync(folder, { recursive: true }));

const BASE = `name: hello
region: us-west-2
version: 1.40
controlPlane:
  publicAccess: [1.2.3.4/32]
access:
  - { principal: "arn:aws:iam::011122223333:role/platform", policies: [ClusterAdmin] }
nodeGroups:
  general: &general { instanceTypes: [m7g.large], min: 2, max: 4 }
`;

function written(content, name = "slipway.yaml") {
  mkdirSync(dirname(join(folder, name)), { recursive: true });
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}
const read = async (content, name) => (await loadProject(written(content, name))).config;
const errors = async (content, name) =>
  (await check(written(content, name))).findings.filter(({ severity }) => severity === "error");

describe("reads as meant", () => {
  it.each([
    ["an unquoted version", "", { version: "1.40" }],
    ["an unquoted account", "account: 011122223333", { account: "011122223333" }],
    [
      "numbers and words as text",
      "tags: { a: 1.10, b: no, c: true, d: , 007: x, enabled: yes }",
      { tags: { a: "1.10", b: "no", c: "true", d: "", "007": "x", enabled: "yes" } },
    ],
    [
      "words as booleans",
      "  b: { <<: *general, ssm: yes, managed: Off }\nstorageClasses: no",
      { nodeGroups: { b: { ssm: true, managed: false } }, storageClasses: false },
    ],
    [
      "merge keys, which lose to a key of the map's own",
      "  b: { max: 9, <<: [*general, { min: 1, diskSize: 60 }] }",
      { nodeGroups: { b: { min: 2, max: 9, diskSize: 60 } } },
    ],
    ["anchors under x- keys", "x-tags: &tags { team: a }\ntags: *tags", { tags: { team: "a" } }],
    ["a quoted number", '  b: { <<: *general, max: "7" }', { nodeGroups: { b: { max: 7 } } }],
    [
      "empty sections and entries",
      "network:\ntags:\naddons:\n  metrics-server:\n",
      { network: { ipFamily: "ipv4" }, tags: {}, addons: { "metrics-server": { values: {} } } },
    ],
    [
      "free-form values",
      "addons: { adot: { values: { enabled: no, country: NO, id: 012345678901, mode: 0644, big: 12345678901234567890 } } }",
      {
        addons: {
          adot: {
            values: { enabled: false, country: "NO", id: "012345678901", mode: 420, big: "12345678901234567890" },
          },
        },
      },
    ],
  ])("%s", async (_, more, expected) => expect(await read(BASE + more)).toMatchObject(expected));

  it("a BOM, CRLF, comments and document markers", async () => {
    expect(await read(`\uFEFF# mine\n---\n${BASE}---\n`.replaceAll("\n", "\r\n"))).toEqual(await read(BASE));
  });

  it("JSON with tabs and a schema", async () => {
    const config = await read(BASE);
    expect(await read(JSON.stringify({ $schema: "schema.json", ...config }, null, "\t"), "slipway.json")).toEqual(
      config,
    );
  });
});

describe("what goes to Helm and kubectl", () => {
  const chart = (values) => `charts: { web: { chart: "oci://example.com/web", version: 1.0.0, values: ${values} } }`;

  it("has their numbers, wherever an anchor stands", async () => {
    const values = "{ a: 0755, b: 1_000, c: 0b11, d: -0x1F, e: '0755', f: ., g: 123e456, h: *n, enabled: n, y: y }";
    expect((await read(`${BASE}x-n: &n 010\n${chart(values)}`)).charts.web.values).toEqual({
      ...{ a: 493, b: 1000, c: 3, d: -31, e: "0755", f: ".", g: "123e456", h: 8, enabled: false, y: "y" },
    });
  });

  it("leaves other numbers alone, in a group named values too", async () => {
    expect((await read(`${BASE}  values: { <<: *general, max: 010 }`)).nodeGroups.values.max).toBe(10);
  });

  it("keeps every digit of an inline manifest", async () => {
    const file = written(
      `${BASE}manifests: [{ apiVersion: a/v1, kind: A, metadata: { name: a }, n: 9007199254740993 }]`,
    );
    const { attachments } = await loadProject(file);
    expect(attachments.manifests[0].object.n).toBe(9007199254740993n);
    expect(digest(attachments)).toHaveLength(6);
    expect(await errors(readFileSync(file))).toEqual([]);
    await compile(file);
  });

  it("warns of a bare word that stays text where they would read a boolean", async () => {
    const { findings } = await check(written(BASE + chart('{ debug: no, country: "NO", enabled: no }')));
    expect(findings.filter(({ rule }) => rule === "ambiguous-value")).toMatchObject([
      { severity: "warning", path: "charts.web.values.debug", line: 10 },
    ]);
  });
});

const nested = (depth) => `${"[".repeat(depth)}${"]".repeat(depth)}`;
const laughs = Array.from(
  { length: 30 },
  (_, index) => `x-${index}: &a${index} [${Array(9).fill(index ? `*a${index - 1}` : "ha")}]`,
).join("\n");

describe("refuses", () => {
  it.each([
    ["an empty file", "# nothing\n", { rule: "syntax", message: "This file is empty." }],
    ["a list", "- name: a\n", { rule: "invalid-value", line: 1 }],
    ["a second document", `${BASE}---\nname: other\n`, { rule: "syntax", line: 11 }],
    ["UTF-16", Buffer.from(`\uFEFF${BASE}`, "utf16le"), { fix: "Save it as UTF-8." }],
    ["a tab", `${BASE}tags:\n\ta: b\n`, { rule: "syntax", line: 11, fix: "Indent with spaces." }],
    [
      "a non-breaking space",
      BASE.replace(" ", "\u00a0"),
      { line: 1, fix: expect.stringContaining("non-breaking space") },
    ],
    ["a Markdown fence", `\`\`\`yaml\n${BASE}\`\`\``, { line: 1, fix: "Remove the Markdown fence." }],
    ["a colon without its space", `${BASE}tags: {team:shop}`, { line: 10, fix: "Put a space after the colon." }],
    ["a tag", `${BASE}account: !Ref Account\n`, { rule: "syntax", line: 10 }],
    [
      "a duplicate key",
      `${BASE}tags: { 1: a, "1": b }\n`,
      { rule: "duplicate-key", path: "tags.1", line: 10, column: 15 },
    ],
    ["an unknown key", `${BASE}tgas: {}\n`, { rule: "unknown-key", line: 10, column: 1, fix: "Did you mean tags?" }],
    ["a misplaced key", `${BASE}zones: 2\n`, { rule: "unknown-key", fix: "It belongs under network." }],
    ["a misspelt key, once", BASE.replace("publicAccess", "publicAcces"), { rule: "unknown-key", line: 5 }],
    [
      "a missing key",
      BASE.replace("min: 2, ", ""),
      { rule: "missing-key", path: "nodeGroups.general.min", line: 9, fix: "Add `min: 2`." },
    ],
    [
      "a wrong value, at its column",
      `${BASE}network: { nat: singel }\n`,
      { line: 10, column: 17, fix: "Did you mean single?" },
    ],
    ["__proto__", `${BASE}tags: { __proto__: a }\n`, { rule: "unknown-key", line: 10 }],
    ["an alias of itself", `${BASE}tags: &a { b: *a }\n`, { rule: "syntax", line: 10 }],
    ["a template's placeholder", `${BASE}account: {{ account }}\n`, { rule: "syntax", line: 10 }],
    ["a large file", `${BASE}#${" ".repeat(2 ** 20)}`, { rule: "too-large" }],
    ["deep nesting", `${BASE}x-a: ${nested(400_000)}`, { rule: "too-large", line: 10 }],
    [
      "deep nesting through aliases",
      `${BASE}x-a: &a ${nested(90)}\nx-b: ${"[".repeat(90)}*a${"]".repeat(90)}`,
      { rule: "too-large", line: 11 },
    ],
    ["aliases that explode", BASE + laughs, { rule: "too-large" }],
    ["a file that extends itself", `${BASE}extends: slipway.yaml`, { rule: "invalid-extends", line: 10 }],
  ])("%s", async (_, content, finding) => expect(await errors(content)).toMatchObject([finding]));

  it.each([
    ['throw new Error("no luck");', { rule: "config-failed", message: "Running it failed: no luck" }],
    ["export default () => ({});", { rule: "invalid-value", fix: expect.stringContaining("export default") }],
    ["const a = {}; a.a = a; export default a;", { rule: "too-large" }],
    ["export default { tags: { at: new Date() } };", { rule: "invalid-value", path: "tags.at" }],
  ])("the program %s", async (content, finding) =>
    expect(await errors(content, "slipway.config.ts")).toMatchObject([finding]),
  );

  it.each([
    laughs,
    nested(5000),
    "a: [",
    "kind: List\nitems: 3",
    "apiVersion: v1\nkind: Namespace\nmetadata: { name: a, labels: { b: 1 } }",
  ])("the bad manifest %#", async (content) => {
    written(content, "k8s/a.yaml");
    expect(await errors(`${BASE}manifests: [k8s]`)).toMatchObject([{ rule: "invalid-manifest", line: 10 }]);
  });
});

it("reports the mistakes of the text, the schema, the files and the rules at once, without their echoes", async () => {
  const more =
    "  b: { <<: *general, min: 9, capacity: SPOT, lables: {} }\nname: again\nmanifests: [gone.yaml]\ntags: { 'aws:a': b }\n";
  expect((await errors(BASE + more)).map(({ line, rule }) => `${line} ${rule}`)).toEqual([
    "10 group-size",
    "10 invalid-value",
    "10 unknown-key",
    "11 duplicate-key",
    "12 missing-file",
    "13 reserved-tag",
  ]);
});

it("points into the file that a value comes from", async () => {
  written(BASE.replace("min: 2", "min: 5"), "base.yaml");
  expect(await errors("extends: base.yaml\nname: other\n")).toMatchObject([
    { file: expect.stringMatching(/base\.yaml$/), line: 9, column: 56 },
  ]);
});
