// record.ts BINARY FOLDER: has a released build bring up FOLDER/config in a sandbox, and keeps what it wrote in FOLDER.
import { cpSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { GetObjectCommand, ListBucketsCommand, ListObjectsV2Command, S3Client } from "@aws-sdk/client-s3";
import { execa } from "execa";
import { parse, stringify } from "yaml";
import { startChartMirror } from "../chart-mirror.ts";

/** What machines and later runs read. The keys of the cluster's CA, and its snapshots, stay behind. */
const KEPT = /\.tfstate$|^(orders|reports)\//;

const [binary, fixture] = process.argv.slice(2).map((path) => resolve(path));
const cwd = mkdtempSync(join(tmpdir(), "slipway-record-"));
const mirror = await startChartMirror();
const env = { SLIPWAY_CHART_MIRROR: mirror.url, AWS_EC2_METADATA_DISABLED: "true", CHECKPOINT_DISABLE: "1" };
const slipway = async (...args) =>
  JSON.parse((await execa(process.execPath, [binary, ...args, "--json"], { cwd, env })).stdout);

function keep(file, text) {
  if (/PRIVATE KEY/.test(text) || text.includes(cwd)) throw new Error(`${file} holds a key or a local path.`);
  mkdirSync(dirname(join(fixture, file)), { recursive: true });
  writeFileSync(join(fixture, file), text, { flag: "wx" });
}

async function keepObjects(wanted, edit = (text) => text) {
  const { AWS_ENDPOINT_URL, AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY } = await slipway("sandbox", "env");
  const credentials = { accessKeyId: AWS_ACCESS_KEY_ID, secretAccessKey: AWS_SECRET_ACCESS_KEY };
  const s3 = new S3Client({ region: "us-west-2", endpoint: AWS_ENDPOINT_URL, credentials });
  for (const { Name: Bucket } of (await s3.send(new ListBucketsCommand({}))).Buckets) {
    const { Contents = [] } = await s3.send(new ListObjectsV2Command({ Bucket }));
    for (const { Key } of Contents.filter(({ Key }) => wanted.test(Key))) {
      const { Body } = await s3.send(new GetObjectCommand({ Bucket, Key }));
      keep(join("s3", Bucket, Key), edit(await Body.transformToString()));
    }
  }
}

try {
  cpSync(join(fixture, "config"), cwd, { recursive: true });
  await slipway("plan", "--sandbox", "--save", "approval.json");
  const { outputs } = await slipway("up", "--sandbox", "--yes");
  if (outputs.bucket) await slipway("restore", "--sandbox", "--yes", (await slipway("backup", "--sandbox")).snapshot);
  keep("approval.json", readFileSync(join(cwd, "approval.json"), "utf8"));
  keep("slipway.lock", readFileSync(join(cwd, ".slipway/sandbox/slipway.lock"), "utf8"));
  await keepObjects(KEPT);

  // A kind that the cluster lacks fails `up` halfway, which leaves its lease behind.
  const config = parse(readFileSync(join(cwd, "slipway.yaml"), "utf8"));
  const unknown = { apiVersion: "example.com/v1", kind: "Unknown", metadata: { name: "unknown" } };
  writeFileSync(join(cwd, "slipway.yaml"), stringify({ ...config, manifests: [...(config.manifests ?? []), unknown] }));
  await slipway("up", "--sandbox", "--yes").catch(() => {});
  await keepObjects(/lease\.json$/, (text) =>
    JSON.stringify({ ...JSON.parse(text), user: "ada", host: "laptop", machine: "laptop" }),
  );
} finally {
  await slipway("sandbox", "stop");
  mirror.stop();
  rmSync(cwd, { recursive: true, force: true });
}
