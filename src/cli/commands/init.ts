import { existsSync, writeFileSync } from "node:fs";
import { basename } from "node:path";
import type { Command } from "commander";
import { stringify } from "yaml";
import { check, type Input } from "../../api/offline.ts";
import { FindingsError } from "../../config/finding.ts";
import { yamlSource } from "../../config/source.ts";
import { DEFAULT_VERSION } from "../../facts/versions.ts";
import { SlipwayError } from "../../util/errors.ts";
import { print } from "../output.ts";

interface Answers {
  name: string;
  region: string;
  kubernetesVersion: string;
  admin: string;
  publicAccess: string;
}

const QUESTIONS: Record<keyof Answers, [question: string, flag: string, suggestion?: string]> = {
  name: [
    "The cluster's name",
    "--name",
    basename(process.cwd())
      .replace(/[^\w-]+/g, "-")
      .replace(/^[-_]+/, "") || "cluster",
  ],
  region: ["Its region", "--region", process.env.AWS_REGION ?? "us-west-2"],
  kubernetesVersion: ["Its Kubernetes version", "--kubernetes-version", DEFAULT_VERSION],
  admin: ["The ARN of the IAM role or user who is admin", "--admin"],
  publicAccess: ["Who may reach the API: ranges like 1.2.3.4/32, or false for only the VPC", "--public-access"],
};

export function define(command: Command): void {
  command
    .description("write a commented config")
    .option("-f, --file <file>", "where to write it", "slipway.yaml")
    .option("--name <name>", "the cluster's name")
    .option("--region <region>", "its region")
    .option("--kubernetes-version <version>", "its Kubernetes version")
    .option("--admin <arn>", "the IAM role or user who is admin")
    .option("--public-access <cidrs>", "who may reach the API: ranges with commas between, or false")
    .option("-y, --yes", "do not ask; take the defaults")
    .action(run);
}

async function run(flags: Partial<Answers> & { file: string; yes?: boolean }): Promise<void> {
  if (existsSync(flags.file))
    throw new SlipwayError(`${flags.file} exists, so it was left as it is.`, { fix: "Name another file with -f." });
  const answers = { ...flags };
  for (const [key, [message, , suggestion]] of Object.entries(QUESTIONS)) {
    const asking = process.stdin.isTTY && !flags.yes;
    answers[key as keyof Answers] ??= asking
      ? await (await import("@inquirer/prompts")).input({ message, default: suggestion, required: true })
      : suggestion;
  }
  const missing = Object.entries(QUESTIONS)
    .filter(([key]) => !answers[key as keyof Answers])
    .map(([, [, flag]]) => flag);
  if (missing.length > 0) {
    throw new SlipwayError(
      "Who is admin and who may reach the API have no defaults: any would expose the cluster or lock you out.",
      { fix: `Pass ${missing.join(" and ")}.` },
    );
  }
  const text = template(answers as Answers);
  const { ok, findings } = await check(yamlSource(text, flags.file, flags.file).data as Input);
  if (!ok) throw new FindingsError(findings);
  writeFileSync(flags.file, text);
  const file = flags.file === "slipway.yaml" ? "" : ` -f ${flags.file}`;
  print(
    `Wrote ${flags.file}. Rehearse it with \`slipway up --sandbox${file}\`, and make it real with \`slipway up${file}\`.`,
  );
}

function template({ name, region, kubernetesVersion, admin, publicAccess }: Answers): string {
  const text = (value: string): string => stringify(value.trim(), { lineWidth: 0 }).trim();
  const ranges = publicAccess
    .split(/[\s,]+/)
    .filter(Boolean)
    .map((range) => (/^[\d.]+$/.test(range) ? `${range}/32` : range));
  return `# Every key is described in docs/config.md. \`slipway check\` finds mistakes and shows the cost.
name: ${text(name)}
region: ${text(region)}
version: ${JSON.stringify(kubernetesVersion)} # raise it and run \`slipway up\` to upgrade

network:
  zones: ${/^(us-west-1|cn-north-1)$/.test(region) ? 2 : 3}
  nat: per-zone # \`single\` costs less, and fails with its zone

controlPlane:
  publicAccess: ${publicAccess === "false" ? "false" : JSON.stringify(ranges)} # who may reach the API from the internet

access:
  - principal: ${text(admin)}
    policies: [ClusterAdmin]

nodeGroups:
  general:
    instanceTypes: [m7g.large] # the image follows from these
    min: 2
    max: 4

# loadBalancerController: true
# serviceAccounts:
#   shop/api: { policyArns: [arn:aws:iam::aws:policy/AmazonS3ReadOnlyAccess] }
`;
}
