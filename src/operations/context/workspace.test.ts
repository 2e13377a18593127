import { mkdirSync, mkdtempSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { MINIMAL } from "../../../test/support/folder.ts";
import { DENIED, standInS3 } from "../../../test/support/stand-in-s3.ts";
import { amendLease, deleteLease, writeLease } from "../../cloud/lease.ts";
import { NO_ATTACHMENTS } from "../../config/attachments.ts";
import { emptyLock } from "../../config/lock.ts";
import { eksSchema } from "../../config/schema.ts";
import { identify } from "../../engine/processes.ts";
import { resolveCluster } from "../../model/resolve.ts";
import { Workspace } from "./workspace.ts";

const ACCOUNT = "111122223333";
const KEY = "arn:aws:kms:us-west-2:444455556666:key/1234abcd-12ab-34cd-96ef-1234567890ab";
const OWN = { state: "s3://acme/clusters" };

function encryptedWith(algorithm, key) {
  const rule = `<SSEAlgorithm>${algorithm}</SSEAlgorithm>${key ? `<KMSMasterKeyID>${key}</KMSMasterKeyID>` : ""}`;
  const rules = `<Rule><ApplyServerSideEncryptionByDefault>${rule}</ApplyServerSideEncryptionByDefault></Rule>`;
  return [200, `<ServerSideEncryptionConfiguration>${rules}</ServerSideEncryptionConfiguration>`];
}

async function setUp(settings, answer) {
  const { aws, requests } = await standInS3(answer);
  const workFolder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(workFolder, { recursive: true }));
  const config = eksSchema.parse({ ...MINIMAL, account: ACCOUNT, ...settings });
  const target = { env: {}, workFolder, engine: async () => "true" };
  const session = { aws, config, target, caller: { account: ACCOUNT }, tokenArguments: () => [] };
  const cluster = resolveCluster({ config, lock: emptyLock(), attachments: NO_ATTACHMENTS });
  return { aws, requests, workFolder, cluster, open: () => Workspace.open(session) };
}

test.each([
  ["a KMS key", OWN, encryptedWith("aws:kms", KEY), ["aws:kms", KEY], ["true", KEY]],
  ["AWS's KMS key", OWN, encryptedWith("aws:kms"), ["aws:kms"], ["true", "alias/aws/s3"]],
  ["S3's key", OWN, encryptedWith("AES256"), ["AES256"], ["true"]],
  ["a key that is not named by ARN", OWN, encryptedWith("aws:kms", "alias/states"), [], []],
  ["two layers, which the engine cannot ask for", OWN, encryptedWith("aws:kms:dsse", KEY), [], []],
  ["a default that we may not read", OWN, DENIED, [], []],
  ["a KMS key that was set on Slipway's bucket", {}, encryptedWith("aws:kms", KEY), ["aws:kms", KEY], ["true", KEY]],
])("the lease and the backend keep to %s", async (_, settings, reply, headers, backend) => {
  const { aws, requests, cluster, open } = await setUp(settings, ({ search }) =>
    search.includes("encryption") ? reply : undefined,
  );
  const workspace = await open();
  await writeLease(aws, workspace.lease, { id: "a" }, undefined);
  const sent = ["", "-aws-kms-key-id"].flatMap(
    (name) => requests.at(-1).headers[`x-amz-server-side-encryption${name}`] ?? [],
  );
  expect(sent).toEqual(headers);
  for (const stack of Object.values(workspace.compile(cluster))) {
    const written = [...stack.files()["versions.tf"].matchAll(/(?:encrypt|kms_key_id) += "?([^"\n]+)/g)];
    expect(written.map(([, value]) => value)).toEqual(backend);
  }
});

test("a bucket that demands a header and hides its default is refused with the fix", async () => {
  const { aws, open } = await setUp(OWN, ({ method, search }) =>
    method === "PUT" || search.includes("encryption") ? DENIED : undefined,
  );
  await expect(writeLease(aws, (await open()).lease, { id: "a" }, undefined)).rejects.toMatchObject({
    key: "state",
    fix: expect.stringContaining("s3:GetEncryptionConfiguration"),
  });
});

test.each([
  ["Slipway's bucket expects this account", {}, ACCOUNT],
  ["the user's bucket allows any account", OWN, undefined],
])("every call to %s", async (_, settings, owner) => {
  const { aws, requests, cluster, open } = await setUp(settings, ({ method, path }) =>
    method === "HEAD" && path.endsWith(".tfstate") ? [404, ""] : undefined,
  );
  const workspace = await open();
  await workspace.createBackend();
  await workspace.state("kubernetes", cluster);
  await writeLease(aws, workspace.lease, { id: "a" }, undefined);
  await amendLease(aws, workspace.lease, "a", () => ({}));
  await deleteLease(aws, workspace.lease);
  // CreateBucket takes no owner.
  const calls = requests.filter(({ body }) => !body.includes("CreateBucketConfiguration"));
  expect(calls.filter(({ headers }) => headers["x-amz-expected-bucket-owner"] !== owner)).toEqual([]);
});

test("a run clears the plans and state copies of dead processes, and nothing else", async () => {
  const { workFolder, open } = await setUp({});
  const { pid, started } = identify(process.pid);
  const dead = 2 ** 22 + 1;
  const gone = [
    `aws/${dead}.tfplan`,
    `kubernetes/${dead}-1.tfplan`,
    `render/${dead}-1.tfplan`,
    `beside/kubernetes/${dead}-1.tfplan`,
    `beside/kubernetes/${dead}-1.state-copy`,
    "beside/aws/terraform.tfstate",
  ];
  const kept = [
    `aws/${pid}.tfplan`,
    `aws/${pid}-${started ?? 0}.tfplan`,
    "aws/errored.tfstate",
    "aws/mine.tfplan",
    "aws/terraform.tfstate",
    "beside/aws/.slipway-files",
  ];
  for (const file of [...gone, ...kept]) {
    mkdirSync(dirname(join(workFolder, file)), { recursive: true });
    writeFileSync(join(workFolder, file), "terraform.tfstate\n");
  }
  await open();
  const left = readdirSync(workFolder, { recursive: true }).filter((file) => file.includes("."));
  expect(left.sort()).toEqual(kept.sort());
});
