import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { MINIMAL } from "../../test/support/folder.ts";
import { check } from "../api/offline.ts";
import { loadProject } from "./project.ts";

test.each([
  ["state_override.tf", 'terraform {\n  backend "pg" {}\n}\n', ["own-backend"]],
  ["main.tf", "terraform {\n  required_providers {\n  }\n  cloud {\n  }\n}\n", ["own-backend"]],
  ["main.tf.json", '{"terraform": {"backend": {"pg": {}}}}', ["own-backend"]],
  ["main.tf", 'terraform {\n}\ndata "terraform_remote_state" "a" {\n  backend = "s3"\n}\n', []],
])("the terraform folder with %s: %j", async (file, text, rules) => {
  const cwd = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "infra"));
  writeFileSync(join(cwd, "infra", file), text);
  const { findings } = await check({ ...MINIMAL, terraform: "infra" }, { cwd });
  expect(findings.filter(({ severity }) => severity === "error").map(({ rule }) => rule)).toEqual(rules);
});

const MAP = "apiVersion: v1\nkind: ConfigMap\nmetadata: { name: a }\n";
const OTHER = MAP.replace("name: a", "name: b");
const SETTINGS = {
  manifests: { manifests: ["in"] },
  chart: { charts: { web: { chart: "./in" } } },
  terraform: { terraform: "in" },
};
const SOUND = {
  manifests: { "a.yaml": MAP },
  chart: { "Chart.yaml": "name: web\n", "templates/a.yaml": MAP },
  terraform: { "main.tf": "locals {}\n" },
};

/** A folder `in` with these files. `{ link }` makes a link, and `null` an empty folder. */
function folderWith(files) {
  const cwd = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(cwd, { recursive: true }));
  mkdirSync(join(cwd, "in"));
  for (const [name, content] of Object.entries(files)) {
    const file = join(cwd, "in", name);
    mkdirSync(content === null ? file : dirname(file), { recursive: true });
    if (typeof content?.link === "string") symlinkSync(content.link, file);
    else if (content !== null) writeFileSync(file, content);
  }
  return cwd;
}

async function findingsWith(settings, files) {
  const { findings } = await check({ ...MINIMAL, ...settings }, { cwd: folderWith(files) });
  return findings.map(({ severity, rule, message }) => `${severity} ${rule} ${message}`);
}

test("extensions count in any case, and links are followed", async () => {
  const files = { "a.YAML": MAP, "b.Yml": MAP, "c.tfstate-job.yaml": MAP, "d.JSON": { link: "a.YAML" } };
  const { attachments } = await loadProject({ ...MINIMAL, ...SETTINGS.manifests }, folderWith(files));
  expect(attachments.manifests).toHaveLength(4);
});

describe.each(Object.keys(SETTINGS))("%s", (kind) => {
  test.each([
    ["a dangling link", { "sub/b": { link: "gone" } }, /^error missing-file .*in\/sub\/b .*gone/],
    ["a link to itself", { b: { link: "b" } }, /^error missing-file .*in\/b .*circle/],
    ["a link to its own folder", { "sub/up": { link: ".." } }, /^error missing-file .*in\/sub\/up .*circle/],
  ])("%s", async (_, files, finding) =>
    expect(await findingsWith(SETTINGS[kind], { ...SOUND[kind], ...files })).toEqual([expect.stringMatching(finding)]),
  );

  test("an empty folder", async () =>
    expect(await findingsWith(SETTINGS[kind], { "README.md": "Hello" })).toEqual([
      expect.stringMatching(/^error empty-file (\.\/)?in has no/),
    ]));

  test("an editor's and git's files", async () => {
    const clutter = { ".#a.yaml": { link: "gone" }, ".git/a.yaml": "", "sub/.gitkeep": "", "README.md": MAP };
    expect(await findingsWith(SETTINGS[kind], { ...SOUND[kind], ...clutter })).toEqual([]);
  });
});

test.each([
  ["manifests", "b.yaml", "", "error empty-file"],
  ["manifests", "b.yaml", "\uFEFF \n---\n", "error empty-file"],
  ["manifests", "b.json", '{"apiVersion": "v1", "kind": "List", "items": []}', "error empty-file"],
  ["manifests", "b.yaml", "# Source: render\nnull\n", "error empty-file"],
  ["manifests", "submodule", null, "error empty-file"],
  ["manifests", "b.yaml", "replicas: 2\n", "error invalid-manifest"],
  ["manifests", "b.yaml", MAP + OTHER, "error invalid-manifest"],
  ["manifests", "b.yaml", `${OTHER}data: { a: "b \u2028 c" }`, "error invalid-manifest"],
  ["manifests", "b.yaml", Buffer.from(`\uFEFF${OTHER}`, "utf16le"), "error invalid-manifest"],
  ["manifests", "b.yaml", "---\n# kind: ConfigMap\n", "warning skipped-file"],
  ["manifests", "b.ymal", OTHER, "warning skipped-file"],
  ["manifests", ".b.yaml", OTHER, "warning skipped-file"],
  ["chart", "templates/b.yaml", "", "error empty-file"],
  ["chart", "files/.htaccess", "Deny", "warning skipped-file"],
  ["terraform", "queue.tf", "", "error empty-file"],
  ["terraform", "queue.TF", "locals {}\n", "error file-name"],
])("%s with %s as %j", async (kind, file, content, finding) => {
  expect(await findingsWith(SETTINGS[kind], { ...SOUND[kind], [file]: content })).toEqual([
    expect.stringMatching(`^${finding} .*in/${file}`),
  ]);
});

test.each([
  ["chart", { "values.yaml": "", charts: null, "templates/NOTES.txt": "" }],
  ["terraform", { "outputs.tf": "", "variables.tf": "", "lambda/__init__.py": "" }],
  ["manifests", { ".yamllint.yaml": "extends: default\n" }],
])("a %s may have %j", async (kind, files) =>
  expect(await findingsWith(SETTINGS[kind], { ...SOUND[kind], ...files })).toEqual([]),
);

test.each(["in", "in/a.yaml"])("%s, with nothing but comments, is refused", async (entry) =>
  expect(await findingsWith({ manifests: [entry] }, { "a.yaml": "# kind: ConfigMap\n" })).toEqual([
    expect.stringMatching(`^error empty-file ${entry} has no`),
  ]),
);

test("one path cannot stand for two charts", async () => {
  const base = JSON.stringify({ charts: { other: { chart: "./in" } } });
  const files = { ...SOUND.chart, "base.json": base, "in/Chart.yaml": "name: b\n", "in/templates/a.yaml": OTHER };
  expect(await findingsWith({ ...SETTINGS.chart, extends: "in/base.json" }, files)).toEqual([
    expect.stringMatching(/^error file-name \.\/in /),
  ]);
});
