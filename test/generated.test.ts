import { join } from "node:path";
import { execa } from "execa";
import { expect, test } from "vitest";
import { compile } from "../src/api/offline.ts";
import { writeFolder } from "../src/engine/folder.ts";
import { sandboxTools } from "../src/toolchain/sandbox-tools.ts";
import { mapValues } from "../src/util/values.ts";
import { userFolder } from "./support/folder.ts";
import { configMaker } from "./support/generated-configs.ts";

const SEED = Number(process.env.SEED ?? 2027);
const folder = userFolder();

/** A stack as a module. Each provider block would start a provider of its own, so they all share the root's. */
function asModule(name, files) {
  const withoutProviders = (text) => text.replace(/^provider "[\s\S]*?^\}\n/gm, "");
  writeFolder(
    join(folder.path, "modules", name),
    mapValues(files, (content, file) => (file === "providers.tf" ? withoutProviders(content) : content)),
  );
  const required = [...(files["variables.tf"] ?? "").matchAll(/^variable "(.+)" \{\n([\s\S]*?)^\}/gm)].filter(
    ([, , body]) => !/^ {2}default /m.test(body),
  );
  const inputs = required.map(([, variable, body]) => `  ${variable} = ${body.includes("list(") ? "[]" : '"x"'}\n`);
  return `module "${name}" {\n  source = "./modules/${name}"\n${inputs.join("")}}\n`;
}

test("no generated config crashes check, and the providers accept the output of those that pass", async () => {
  const grow = configMaker(SEED);
  const [modules, met] = [[], new Set()];
  for (let index = 0; index < 20; index += 1) {
    const { config, rules } = await grow(30 + index * 8);
    for (const rule of rules) met.add(rule);
    const { aws, kubernetes } = await compile(config);
    modules.push(asModule(`aws_${index}`, aws), kubernetes ? asModule(`kubernetes_${index}`, kubernetes) : "");
  }
  expect(met.size, "The edits must reach the rules, and not stop at the schema.").toBeGreaterThan(35);

  folder.write("main.tf", modules.join("\n"));
  const tools = await sandboxTools(() => {});
  const tofu = (...args) =>
    execa(tools.program("tofu"), args, {
      cwd: folder.path,
      env: { TF_CLI_CONFIG_FILE: tools.engineConfig },
      reject: false,
    });
  expect((await tofu("init", "-backend=false", "-no-color")).stderr).toBe("");
  const { valid, diagnostics } = JSON.parse((await tofu("validate", "-json")).stdout);
  const errors = diagnostics.filter(({ severity }) => severity === "error");
  expect(
    errors.map(({ range, summary, detail, snippet }) => `${range?.filename}: ${summary} ${detail} ${snippet?.code}`),
  ).toEqual([]);
  expect(valid).toBe(true);
});
