import { existsSync, readdirSync, readFileSync } from "node:fs";
import { resolve } from "node:path";
import { isGap } from "../../src/config/gaps.ts";
import { convert } from "../../src/convert/index.ts";
import { digest, isRecord, mapValues } from "../../src/util/values.ts";

const CORPUS = resolve("../shared/corpus");
export const hasCorpus = existsSync(CORPUS);

/** Other tools' public files, as `eksctl/01-simple-cluster.yaml`. */
export function corpusFiles(tool) {
  return hasCorpus ? readdirSync(`${CORPUS}/${tool}`).map((name) => `${tool}/${name}`) : [];
}

/** The kOps files are for a made-up region and partition. */
export function corpusText(file) {
  return readFileSync(resolve(CORPUS, file), "utf8").replaceAll("us-test-1", "us-east-2").replaceAll("aws-test", "aws");
}

export const PUBLIC_KEY = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAABAgMEBQYHCAkKCwwNDg8QERITFBUWFxgZGhscHR4f test";
const id = (prefix, seed) => `${prefix}-${digest(seed, 17)}`;

/** What an owner would put in a gap, by the key that it is at. */
const ANSWERS = {
  publicKey: () => PUBLIC_KEY,
  image: (seed) => id("ami", seed),
  vpcId: (seed) => id("vpc", seed),
  subnets: (seed) => id("subnet", seed),
  privateSubnets: (seed) => id("subnet", seed),
  publicSubnets: (seed) => id("subnet", seed),
  instanceTypes: () => "m6i.large",
  role: () => "arn:aws:iam::111122223333:role/nodes",
  permissionsBoundary: () => "arn:aws:iam::111122223333:policy/boundary",
  diskKey: (seed, region) => `arn:aws:kms:${region}:111122223333:key/${seed.match(/[\da-f-]{36}/)}`,
};

/** Fills the gaps, and puts well-formed values in place of placeholders like `sg-1`. It changes nothing else. */
export function filled(value, region = value.region, key = "") {
  if (Array.isArray(value)) return value.map((item) => filled(item, region, key));
  if (isRecord(value)) return mapValues(value, (item, name) => filled(item, region, name));
  if (typeof value !== "string") return value;
  if (isGap(value)) return ANSWERS[key]?.(value, region) ?? value;
  return value
    .replace(/^(ami|lt|sg|subnet|vpc)-(?![0-9a-f]{8}$|[0-9a-f]{17}$)\w+$/, (all, prefix) => id(prefix, all))
    .replace(/^(arn:aws:iam::)\d+:/, (_, start) => `${start}111122223333:`)
    .replace(/<SSO Instance ID>/, "0123456789abcdef");
}

export function convertCorpusFile(file) {
  return convert(corpusText(file), { file, admin: "arn:aws:iam::111122223333:role/platform", version: "1.36" });
}
