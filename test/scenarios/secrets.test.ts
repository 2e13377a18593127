// One cluster, with its state in another account's bucket, and a chart that repeats its secrets whenever it can.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { CreateRoleCommand, IAMClient } from "@aws-sdk/client-iam";
import * as S3 from "@aws-sdk/client-s3";
import { CreateSecretCommand, SecretsManagerClient } from "@aws-sdk/client-secrets-manager";
import { beforeAll, beforeEach, expect, test } from "vitest";
import { isRunning } from "../../src/engine/processes.ts";
import { sandboxEnvironment } from "../../src/sandbox/environment.ts";
import { sandboxTools } from "../../src/toolchain/sandbox-tools.ts";
import { merge } from "../../src/util/values.ts";
import { waitFor } from "../../src/util/wait.ts";
import { ADMIN, QUICK, userFolder } from "../support/folder.ts";

const OTHER_ACCOUNT = "arn:aws:iam::444455556666:role/states";
const KEY = "arn:aws:kms:us-west-2:444455556666:key/1234abcd-12ab-34cd-96ef-1234567890ab";
const Bucket = "acme-states";
const LEASE = { Bucket, Key: "us-west-2/hello/lease.json" };
const IN_REGION = { CreateBucketConfiguration: { LocationConstraint: "us-west-2" } };
const TOKEN = 'zebra "quagga" <okapi>\n  it\'s a \\ tapir';
/** The secrets' words, and "zebra" in base64 at each alignment. */
const LEAK = /zebra|quagga|okapi|tapir|narwhal|wombat|gibbon|emVicm|plYnJh|6ZWJyY/g;
const CONFIG = merge(QUICK, {
  state: `s3://${Bucket}`,
  charts: {
    shop: {
      chart: "./shop",
      secretValues: { token: { env: "TOKEN" }, db: { secretsManager: "shop/db", field: "db" } },
    },
  },
});
const TEMPLATE = `{{ $live := lookup "v1" "Secret" "default" "shop" }}{{ with .Values }}
{{- if .fail }}
{{ fail (cat .token (quote .token) (toJson .) (toYaml .) .db (b64enc .token) (print "a" .token | b64enc) $live.data) }}
{{- end }}
apiVersion: v1
kind: Secret
metadata: { name: shop }
data: { token: {{ b64enc .token }} }
{{ end }}`;

const folder = userFolder();
const work = join(folder.path, ".slipway/slipway.yaml");
const files = () =>
  readdirSync(work, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile() && !entry.parentPath.includes("providers"))
    .map((entry) => join(entry.parentPath, entry.name));
const plans = () => files().filter((file) => /\.(tfplan|tfstate|state-copy)$/.test(file) && !/\.terraform/.test(file));
const leaksOnDisk = () => files().flatMap((file) => readFileSync(file, "utf8").match(LEAK) ?? []);
let s3;

beforeAll(async () => {
  const env = sandboxEnvironment(await folder.sandbox(), await sandboxTools(() => {}), ADMIN, "us-west-2");
  folder.env = { ...env, TOKEN, SLIPWAY_DEBUG: "1" };
  folder.write("slipway.yaml", CONFIG);
  folder.write("shop/Chart.yaml", { apiVersion: "v2", name: "shop", version: "1.0.0" });
  folder.write("shop/templates/all.yaml", TEMPLATE);
  folder.write("shop/templates/NOTES.txt", "Sign in with {{ .Values.token }}");
  s3 = await folder.aws(S3.S3Client, { principal: OTHER_ACCOUNT });
  await s3.send(new S3.CreateBucketCommand({ Bucket, ...IN_REGION }));
  await encryptBucket({ SSEAlgorithm: "AES256" });
  const SecretString = JSON.stringify({ db: { user: "narwhal", passwords: ["wombat"] } });
  await (await folder.aws(SecretsManagerClient)).send(new CreateSecretCommand({ Name: "shop/db", SecretString }));
  await (await folder.aws(IAMClient)).send(
    new CreateRoleCommand({ RoleName: "platform", AssumeRolePolicyDocument: "{}" }),
  );
  await folder.run("up", "--yes");
});
beforeEach(() => {
  folder.env.TOKEN = TOKEN;
  folder.write("slipway.yaml", CONFIG);
});

function encryptBucket(ApplyServerSideEncryptionByDefault) {
  const ServerSideEncryptionConfiguration = { Rules: [{ ApplyServerSideEncryptionByDefault }] };
  return s3.send(new S3.PutBucketEncryptionCommand({ Bucket, ServerSideEncryptionConfiguration }));
}

async function expectBucketsKey(Key) {
  const object = await s3.send(new S3.HeadObjectCommand({ Bucket, Key }));
  expect(object).toMatchObject({ ServerSideEncryption: "aws:kms", SSEKMSKeyId: KEY });
}

test("the states move to the bucket's own key, from a working folder whose backend asked for AES256", async () => {
  await encryptBucket({ SSEAlgorithm: "aws:kms", KMSMasterKeyID: KEY });
  folder.edit({ charts: { shop: { timeoutSeconds: 60 } } });
  await folder.run("up", "--yes");
  for (const stack of ["aws", "kubernetes"]) await expectBucketsKey(`us-west-2/hello/${stack}.tfstate`);
});

test("Slipway's bucket is refused when another account has taken its name", async () => {
  const taken = { Bucket: "slipway-state-111122223333-us-west-2" };
  await s3.send(new S3.CreateBucketCommand({ ...taken, ...IN_REGION }));
  folder.write("default.yaml", { ...QUICK, name: "other" });
  expect((await folder.try("status", "-f", "default.yaml")).stderr).toContain("is not yours to read");
  const put = (ExpectedBucketOwner) =>
    s3.send(new S3.PutObjectCommand({ ...taken, Key: "a", Body: "a", ExpectedBucketOwner }));
  await expect(put("111122223333")).rejects.toMatchObject({ name: "AccessDenied" });
  expect((await s3.send(new S3.ListObjectsV2Command(taken))).KeyCount).toBe(0);
  await put("444455556666");
});

test("a lease of a newer format stops `unlock`, and stays as it is", async () => {
  const Body = JSON.stringify({ format: 2, id: "theirs" });
  await s3.send(new S3.PutObjectCommand({ ...LEASE, Body }));
  const { stderr } = await folder.try("unlock", "--yes");
  const after = await (await s3.send(new S3.GetObjectCommand(LEASE))).Body.transformToString();
  await s3.send(new S3.DeleteObjectCommand(LEASE));
  expect([stderr, after]).toEqual([expect.stringContaining("Upgrade Slipway"), Body]);
});

test.each([[["SIGHUP"]], [["SIGQUIT"]], [["SIGTERM", "SIGINT"]]])("%s leaves no saved plan", async (signals) => {
  const run = folder.try("plan");
  await expect.poll(plans, { interval: 20, timeout: 120_000 }).not.toEqual([]);
  for (const signal of signals) run.kill(signal);
  await run;
  expect(plans()).toEqual([]);
});

test("a chart's error reaches the user without the secrets, new or replaced", async () => {
  folder.env.TOKEN = 'gibbon "gibbon"\n<gibbon>';
  folder.edit({ charts: { shop: { values: { fail: true } } } });
  const { exitCode, all } = await folder.try("up", "--yes", "--json", "--detail");
  expect([exitCode, all]).toEqual([1, expect.stringContaining("execution error")]);
  expect([...(all.match(LEAK) ?? []), ...leaksOnDisk()], all).toEqual([]);
  await expectBucketsKey(LEASE.Key);
});

test("after kill -9 the journal is finished without the secrets, and the next run clears the plans", async () => {
  folder.edit({ charts: { shop: { values: { fail: "again" } } } });
  const read = (file) => readFileSync(join(work, "kubernetes", file), "utf8");
  const earlier = read("journal.pid");
  const run = folder.try("up", "--yes");
  await waitFor(() => run.exitCode !== null || ![earlier, ""].includes(read("journal.pid")), { seconds: 120 });
  run.kill("SIGKILL");
  await run;
  await waitFor(() => !isRunning(JSON.parse(read("journal.pid"))), { seconds: 120 });
  await expect.poll(() => read("journal.jsonl"), { timeout: 10_000 }).toContain("execution error");
  expect(leaksOnDisk()).toEqual([]);
  expect(plans()).not.toEqual([]);

  // With a taint to overlook, `plan` works from a copy of the state.
  await folder.run("tofu", "kubernetes", "--", "taint", "helm_release.shop");
  expect(plans()).toEqual([]);
  expect((await folder.json("plan")).changes).toMatchObject([{ label: "chart shop", action: "update" }]);
  expect([...plans(), ...leaksOnDisk()]).toEqual([]);
});
