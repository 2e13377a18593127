import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { execa } from "execa";
import fc from "fast-check";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { compile } from "../../src/api/offline.ts";
import { TRAITS } from "../../src/stacks/traits.ts";
import { sandboxTools } from "../../src/toolchain/sandbox-tools.ts";
import { merge } from "../../src/util/values.ts";
import { MINIMAL, userFolder } from "../support/folder.ts";
import { interrupt } from "../support/interrupts.ts";
import { chartOf, claim, configMap } from "../support/objects.ts";

const SEED = Number(process.env.SEED ?? 2027);
const example = (name) => parse(readFileSync(`examples/${name}.yaml`, "utf8"));
const group = (settings) => ({ instanceTypes: ["m6i.large"], min: 0, max: 1, ...settings });

/** Between them, these have every type of resource that the examples make. */
const CONFIGS = {
  eks: merge(MINIMAL, {
    tags: { team: "platform" },
    network: {
      zones: 2,
      nat: "single",
      endpoints: ["s3"],
      flowLogs: true,
      dhcp: {},
      secondaryCidrs: ["100.64.0.0/16"],
      cni: { customNetworking: true },
    },
    controlPlane: { allowedCidrs: ["10.200.0.0/16"], oidc: example("21-managed-extras").controlPlane.oidc },
    nodes: { securityGroupTags: { scanned: "weekly" } },
    nodeGroups: {
      general: { min: 1 },
      workers: group({ name: "workers", managed: false, ssh: example("06-nodes").nodeGroups.hardened.ssh }),
      fabric: group({ instanceTypes: ["c6in.32xlarge"], zones: ["us-west-2a"], efa: true }),
    },
    devicePlugins: false,
    fargateProfiles: { jobs: { selectors: ["jobs"] } },
    serviceAccounts: { "shop/api": {}, "shop/mailer": { identity: "irsa" } },
    karpenter: { iamOnly: true },
    capabilities: { kro: true },
    awsAuth: {},
    manifests: [configMap("settings")],
  }),
  "self-managed": merge(example("20-self-managed"), {
    controlPlane: { count: 1 },
    nodeGroups: { general: { min: 1 } },
  }),
  hybrid: merge(MINIMAL, { network: { zones: 2, nat: "single" }, hybridNodes: example("19-hybrid-nodes").hybridNodes }),
  ipv6: merge(MINIMAL, { network: { zones: 2, nat: "single", ipFamily: "ipv6" } }),
};
/** Of these, the network is all that the others lack. */
const NETWORK_ONLY = { hybrid: "aws_ec2_transit_gateway_vpc_attachment", ipv6: "aws_egress_only_internet_gateway" };

/** Whose the twins are: a team that has never heard of Slipway, or another Slipway cluster of the same name. */
const DISGUISES = [
  (text) => text.replace(/"slipway:(cluster|id|address)"/g, '"theirs:$1"'),
  (text) => text.replace(/("slipway:id" *=|value *=) "[0-9a-f]{16}"/g, '$1 "0123456789abcdef"'),
];

const typesIn = (files = {}) =>
  [
    ...Object.values(files)
      .join("\n")
      .matchAll(/^resource "(\w+)"/gm),
  ].map(([, type]) => type);
const planted = new Set();

/** Exports the folder's config, disguised and with states of its own. Gives a function that runs the engine on that. */
async function twinOf(folder, disguise) {
  await folder.run("export", "--sandbox", "-o", "twin");
  for (const stack of readdirSync(join(folder.path, "twin")))
    for (const file of readdirSync(join(folder.path, "twin", stack)).filter((name) => name.endsWith(".tf")))
      folder.write(
        `twin/${stack}/${file}`,
        disguise(folder.read(`twin/${stack}/${file}`)).replaceAll('"us-west-2/', '"twin/'),
      );
  const env = { ...(await folder.json("sandbox", "env")), PATH: "/usr/bin:/bin", GOGC: "400" };
  const token = [
    process.execPath,
    join(process.cwd(), "dist/slipway.js"),
    "token",
    "--cluster",
    "hello",
    "--region",
    "us-west-2",
  ];
  Object.assign(env, {
    HTTP_PROXY: (await folder.sandbox()).url,
    NO_PROXY: "127.0.0.1",
    TF_VAR_token_command: JSON.stringify(token),
  });
  const program = (await sandboxTools(() => {})).program("tofu");
  return async (stack, ...args) => {
    const options = { cwd: join(folder.path, "twin", stack), env, extendEnv: false };
    if (args[0] === "apply") await execa(program, ["init"], options);
    const flags = args[0] === "state" ? [] : ["-no-color", "-parallelism=64"];
    return (await execa(program, [...args, ...flags], options)).stdout;
  };
}

for (const [index, [name, config]] of Object.entries(CONFIGS).entries()) {
  const folder = userFolder();
  const [[write, disguise]] = fc.sample(fc.tuple(fc.integer({ min: 1, max: 2 }), fc.nat(1)), {
    seed: SEED + index,
    numRuns: 1,
    unbiased: true,
  });

  test.concurrent(`${name}: every twin is as it was after a killed up, failed ones, and down`, async () => {
    folder.write("slipway.yaml", config);
    if (name === "eks") folder.edit({ charts: { db: chartOf(folder, "db", [claim("data")]) } });
    if (name === "eks") folder.edit({ charts: { db: { wait: false } } });
    await folder.run("lock", "--sandbox");
    const sandbox = await folder.sandbox();
    const cut = await interrupt(folder, "up", {
      write,
      service: "ec2",
      victim: "both",
      loseFolder: true,
      flags: ["--only", "network.cidr"],
    });
    const tofu = await twinOf(folder, DISGUISES[disguise]);
    const addresses = [...readdirSync(join(folder.path, "twin/aws"))]
      .filter((file) => file.endsWith(".tf"))
      .flatMap((file) =>
        [...folder.read(`twin/aws/${file}`).matchAll(/^resource "(\w+)" "(.*?)"/gm)].map(
          ([, type, key]) => `${type}.${key}`,
        ),
      );
    const targets = (pattern) =>
      addresses.filter((address) => pattern.test(address)).map((address) => `-target=${address}`);
    const failedUp = async () => {
      const { exitCode, stdout, all } = await folder.try("up", "--sandbox", "--yes", "--json");
      expect(exitCode, `cut short at ${cut}\n${all}`).toBe(1);
      return JSON.parse(stdout);
    };

    const partly = NETWORK_ONLY[name] ? targets(new RegExp(`^${NETWORK_ONLY[name]}\\.`)) : [];
    if (name === "eks") {
      // With no cluster of this name yet, each name is refused by itself.
      const named =
        /^aws_(cloudwatch_log_group|cloudwatch_event_rule|sqs_queue|key_pair|placement_group|iam_instance_profile)\./;
      await tofu("aws", "apply", "-auto-approve", ...targets(named));
      const taken = (await failedUp()).findings.filter(({ rule }) => rule === "name-taken");
      expect(new Set(taken.map(({ message }) => /^The (.*) \S+ exists/.exec(message)[1]))).toEqual(
        new Set(["log group", "EventBridge rule", "queue", "key pair", "placement group", "instance profile", "role"]),
      );
    }
    await tofu("aws", "apply", "-auto-approve", ...partly);
    const stacks = name === "eks" ? ["aws", "kubernetes"] : ["aws"];
    if (name === "eks") await tofu("kubernetes", "apply", "-auto-approve");
    const theirs = await sandbox.inventory();
    if (NETWORK_ONLY[name])
      await folder.run(
        "up",
        "--sandbox",
        "--yes",
        "--only",
        name === "hybrid" ? "aws_ec2_transit_gateway_vpc_attachment.hybrid" : "network",
      );
    else expect((await failedUp()).error.message).toContain("this state does not have it");

    const { stdout, exitCode, all } = await folder.try("down", "--sandbox", "--yes", "--delete-volumes");
    expect(exitCode, all).toBe(0);
    if (!NETWORK_ONLY[name]) expect(stdout).toContain("was left alone");
    for (const stack of stacks) {
      expect(await tofu(stack, "plan", "-detailed-exitcode", ...partly)).toContain("No changes.");
      for (const address of (await tofu(stack, "state", "list")).split("\n")) planted.add(address.split(".")[0]);
    }
    const vpcs = (lines) => lines.filter((line) => line.startsWith("ec2 vpc")).length;
    expect([vpcs(theirs), vpcs(await sandbox.inventory())]).toEqual([2, 1]);
    await folder.discard();
  });
}

test("there was a twin of every type that the examples make", async () => {
  const files = readdirSync("examples").filter((file) => /^\d/.test(file));
  const compiled = await Promise.all(files.map((file) => compile(`examples/${file}`)));
  const types = compiled.flatMap(({ aws, kubernetes }) => [...typesIn(aws), ...typesIn(kubernetes)]);
  // One example brings a resource of its own, which Slipway never looks for.
  expect([...new Set(types)].filter((type) => type in TRAITS && !planted.has(type))).toEqual([]);
});
