import { readdirSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { compile } from "../src/api/offline.ts";
import { writeFolder } from "../src/engine/folder.ts";
import { call, concat, Reference } from "../src/terraform/expression.ts";
import { writeHcl } from "../src/terraform/hcl.ts";
import { managedEngine } from "../src/toolchain/engine.ts";
import { sandboxTools } from "../src/toolchain/sandbox-tools.ts";
import { userFolder } from "./support/folder.ts";

const [folder, exports] = [userFolder(), userFolder()];
const troublesome = fc.constantFrom(
  "${",
  "%{",
  "$",
  "%",
  "$$",
  "{",
  "}",
  "~",
  '"',
  "\\",
  "\n",
  "\r",
  "\t",
  " ",
  "EOT",
  "#",
  "for",
  "null",
  "a",
  "é",
  "日本",
  "😀",
);
const anyText = fc.oneof(
  fc.string({ unit: "binary" }),
  fc.string({ unit: fc.oneof(troublesome, fc.string({ unit: "grapheme", maxLength: 1 })) }),
  // Whole lines of plain text are written as heredocs.
  fc
    .string({ unit: troublesome.filter((each) => /^[ -~\n\t]+$/.test(each)), maxLength: 20 })
    .map((text) => `#!${text}\n`),
);

test("every example's export is formatted, and a kubernetes stack is valid on both engines", async () => {
  for (const file of readdirSync("examples").filter((name) => /^\d/.test(name))) {
    const { aws, kubernetes = {} } = await compile(`examples/${file}`);
    for (const [stack, files] of Object.entries({ aws, kubernetes }))
      writeFolder(join(exports.path, file, stack), files);
  }
  const tools = await sandboxTools(() => {});
  await execa(tools.program("tofu"), ["fmt", "-check", "-diff", "-recursive"], { cwd: exports.path });
  const engines = {
    "10-workloads.yaml": tools.program("tofu"),
    "14-karpenter.yaml": await managedEngine("terraform", () => {}),
  };
  for (const [file, program] of Object.entries(engines)) {
    const engine = execa({
      cwd: join(exports.path, file, "kubernetes"),
      env: { TF_CLI_CONFIG_FILE: tools.engineConfig },
    });
    await engine`${program} init -backend=false`;
    expect((await engine`${program} validate`).stdout).toContain("The configuration is valid");
  }
});

test("any string survives the engine as a value, as a map key and beside a reference", async () => {
  const samples = fc.sample(anyText, { seed: 2027, numRuns: 1500 });
  const reference = new Reference("terraform.workspace");
  const value = samples.map((text) => ({
    value: text,
    keys: { [text]: 1 },
    joined: concat(text, reference, text),
    encoded: call("base64encode", text),
  }));
  folder.write("main.tf", writeHcl([{ header: ["output", "all"], body: { value } }]));
  const tofu = (await sandboxTools(() => {})).program("tofu");
  const run = (...args) => execa(tofu, args, { cwd: folder.path });
  await run("fmt", "-check", "-diff");
  await run("apply", "-auto-approve");
  const read = JSON.parse((await run("output", "-json", "all")).stdout);

  // The engine keeps every string in Unicode's composed form.
  const composed = (texts) => texts.map((text) => text.normalize());
  expect(
    read.map(({ value, keys, joined, encoded }) =>
      composed([value, ...Object.keys(keys), joined, Buffer.from(encoded, "base64").toString()]),
    ),
  ).toEqual(samples.map((text) => composed([text, text, `${text}default${text}`, text])));
});
