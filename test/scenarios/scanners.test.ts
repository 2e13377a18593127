import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import { beforeAll, expect, test } from "vitest";
import { installPackages } from "../../src/toolchain/packages.ts";
import { unique } from "../../src/util/values.ts";
import { MINIMAL, userFolder } from "../support/folder.ts";

const SCANNERS = { name: "scanners", title: "checkov and trivy", packages: ["checkov=3.2.489", "trivy=0.70.0"] };
const DEAD_END = "http://127.0.0.1:9";
const documented = [...readFileSync("docs/security.md", "utf8").matchAll(/^\| `((?:CKV|AWS)[\w-]+)`/gm)].map(
  ([, id]) => id,
);

const folder = userFolder();
let scan;

beforeAll(async () => {
  const bin = join(await installPackages(SCANNERS, () => {}), "bin");
  folder.write("slipway.yaml", MINIMAL);
  await folder.run("export", "-o", "out");
  // Their flags keep them offline, and any request that they made in spite of those would end at a closed port.
  const env = { HOME: folder.path, CKV_SKIP_PACKAGE_UPDATE_CHECK: "true", HTTP_PROXY: DEAD_END, HTTPS_PROXY: DEAD_END };
  scan = async (program, flags) =>
    JSON.parse((await execa(join(bin, program), flags.split(" "), { cwd: folder.path, env, extendEnv: false })).stdout);
});

test("checkov finds only what docs/security.md explains", async () => {
  const reports = [await scan("checkov", "--directory out --skip-download --soft-fail --output json")].flat();
  const found = reports.flatMap(({ results }) => results.failed_checks.map(({ check_id }) => check_id));
  expect(unique(found).sort()).toEqual(documented.filter((id) => id.startsWith("CKV")).sort());
  for (const { summary } of reports) expect(summary).toMatchObject({ skipped: 0, parsing_errors: 0 });
});

test("trivy finds only what docs/security.md explains", async () => {
  const { Results } = await scan(
    "trivy",
    "config --skip-check-update --skip-version-check --disable-telemetry --format json out",
  );
  const found = Results.flatMap(({ Misconfigurations = [] }) => Misconfigurations.map(({ ID }) => ID));
  expect(unique(found).sort()).toEqual(documented.filter((id) => id.startsWith("AWS")).sort());
});

test("that is five rules at most, and the export silences none", () => {
  expect(documented.length).toBeLessThanOrEqual(5);
  const files = readdirSync(join(folder.path, "out"), { recursive: true }).filter((name) => name.endsWith(".tf"));
  expect(files.length).toBeGreaterThan(10);
  for (const name of files) expect(folder.read(join("out", name))).not.toMatch(/(checkov|bridgecrew|trivy|tfsec):/);
});
