import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { clusterWith } from "../../test/support/cluster.ts";
import { compile } from "../api/offline.ts";
import { compileStacks } from "./index.ts";

test("the minimal cluster reads as a person would write it", async () => {
  const { aws, kubernetes } = await compile("examples/01-minimal.yaml");
  for (const [stack, files] of Object.entries({ aws, kubernetes })) {
    const text = Object.entries(files)
      .filter(([name]) => name.endsWith(".tf"))
      .map(([name, content]) => `# ---- ${name}\n\n${content}`);
    await expect(text.join("\n")).toMatchFileSnapshot(`../../test/golden/minimal-${stack}.tf`);
  }
});

test.each(readdirSync("examples").filter((file) => /^\d/.test(file)))(
  "%s compiles to the same bytes every time",
  async (file) => {
    expect(await compile(`examples/${file}`)).toEqual(await compile(`examples/${file}`));
  },
);

test("an override's strings stay text, a ref is a reference, and null removes", async () => {
  const overrides = {
    "aws_launch_template.general": {
      description: "${var.x}",
      key_name: { ref: "var.key" },
      metadata_options: { http_endpoint: null },
    },
  };
  const text = compileStacks(await clusterWith({ overrides })).aws.files()["nodes.tf"];
  expect(text).toMatch(/description += "\$\$\{var\.x\}"/);
  expect(text).toMatch(/key_name += var\.key/);
  expect(text).not.toContain("http_endpoint");
});

test("in China, ARNs and endpoint names follow the partition", async () => {
  const access = [{ principal: "arn:aws-cn:iam::111122223333:role/platform", policies: ["ClusterAdmin"] }];
  const files = compileStacks(
    await clusterWith({ region: "cn-northwest-1", access, network: { nat: "none" }, loadBalancerController: true }),
  ).aws.files();
  expect(Object.values(files).join()).not.toContain("arn:aws:");
  expect(files["endpoints.tf"]).toContain('"cn.com.amazonaws.cn-northwest-1.ecr.api"');
});

test("aws-auth is only created when the user says so", async () => {
  const filesFor = async (manage) =>
    compileStacks(await clusterWith({ awsAuth: { manage } })).kubernetes.files()["aws-auth.tf"];
  expect(await filesFor("create")).toContain("ignore_changes = [data]");
  expect(await filesFor("own")).not.toContain("ignore_changes");
});
