import { renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as Scaling from "@aws-sdk/client-auto-scaling";
import * as Logs from "@aws-sdk/client-cloudwatch-logs";
import * as EC2 from "@aws-sdk/client-ec2";
import * as EKS from "@aws-sdk/client-eks";
import * as Classic from "@aws-sdk/client-elastic-load-balancing";
import { describe, expect, test } from "vitest";
import { merge } from "../../src/util/values.ts";
import { QUICK, userFolder } from "../support/folder.ts";
import { interrupt } from "../support/interrupts.ts";

const SMALL = { instanceTypes: ["m7g.large"], min: 1, max: 2 };
const tagList = (tags) => Object.entries(tags).map(([Key, Value]) => ({ Key, Value }));
const tagged = (ResourceType, tags) => ({ TagSpecifications: [{ ResourceType, Tags: tagList(tags) }] });

describe("an account with other people's things in it", () => {
  const folder = userFolder();
  const SHOP = { ...QUICK, name: "shop", nodeGroups: { "eu-web": SMALL } };
  let outputs;
  const inventory = async () => (await folder.sandbox()).inventory();
  const failure = async (...args) => {
    const { exitCode, all } = await folder.try(...args, "--sandbox", "--yes");
    expect(exitCode, all).toBe(1);
    return all;
  };

  test("after a killed up, a taken name is refused by its owner's name, and down leaves it", async () => {
    folder.write("slipway.yaml", merge(SHOP, { nodeGroups: { own: { ...SMALL, name: "workers", managed: false } } }));
    await interrupt(folder, "up", { write: 1, service: "ec2", victim: "both", flags: ["--only", "network"] });
    const [ec2, scaling, logs] = await Promise.all(
      [EC2.EC2Client, Scaling.AutoScalingClient, Logs.CloudWatchLogsClient].map((Client) => folder.aws(Client)),
    );
    const LaunchTemplateData = { ImageId: "ami-0123456789abcdef0", InstanceType: "m7g.large" };
    await ec2.send(new EC2.CreateLaunchTemplateCommand({ LaunchTemplateName: "theirs", LaunchTemplateData }));
    await scaling.send(
      new Scaling.CreateAutoScalingGroupCommand({
        AutoScalingGroupName: "workers",
        LaunchTemplate: { LaunchTemplateName: "theirs" },
        ...{ MinSize: 1, MaxSize: 1, AvailabilityZones: ["us-west-2a"], Tags: tagList({ team: "payments" }) },
      }),
    );
    await logs.send(new Logs.CreateLogGroupCommand({ logGroupName: "/aws/eks/shop/cluster" }));
    const theirs = (await inventory()).filter((line) => !line.includes(" shop") && !line.includes("route-table"));

    const refusal = await failure("up");
    expect(refusal).toContain("The Auto Scaling group workers exists, and belongs to payments.");
    expect(refusal).toContain("--take-over /aws/eks/shop/cluster");
    expect(await folder.run("down", "--sandbox", "--yes")).toMatch(
      /These will stay:[\s\S]*the log group \/aws\/eks\/shop/,
    );
    expect(await inventory()).toEqual(theirs);
  });

  test("a taken name is taken over when named, and the plan says so", async () => {
    folder.write("slipway.yaml", SHOP);
    const result = await folder.json("up", "--sandbox", "--yes", "--take-over", "/aws/eks/shop/cluster");
    outputs = result.outputs;
    expect(result.plan.changes.filter(({ action }) => action === "import")).toMatchObject([
      { label: "control plane logs" },
    ]);
  });

  test("what someone added to the cluster by hand is theirs, and so is another cluster's role", async () => {
    const eks = await folder.aws(EKS.EKSClient);
    const principalArn = "arn:aws:iam::111122223333:role/on-call";
    folder.edit({
      addons: { "metrics-server": true },
      access: [...SHOP.access, { principal: principalArn, policies: ["View"] }],
    });
    await folder.run("plan", "--sandbox");
    await eks.send(new EKS.CreateAddonCommand({ clusterName: "shop", addonName: "metrics-server" }));
    await eks.send(new EKS.CreateAccessEntryCommand({ clusterName: "shop", principalArn }));
    expect((await failure("up")).match(/--take-over \S+/g).sort()).toEqual([
      `--take-over ${principalArn}.`,
      "--take-over metrics-server.",
    ]);
    folder.write("slipway.yaml", SHOP);

    folder.write("other.yaml", merge(QUICK, { serviceAccounts: { "a/b": { roleName: "shop-us-west-2-cluster" } } }));
    expect(await failure("plan", "-f", "other.yaml")).toContain("belongs to another Slipway cluster, named shop");
  });

  test("a copy of the config cannot act on the cluster, and a lost lock or a new file name costs one command at most", async () => {
    folder.write("copy.yaml", SHOP);
    for (const command of ["plan", "up", "lock", "down"])
      expect(await failure(command, "-f", "copy.yaml")).toContain(
        "there is no copy.lock to show that this file made it",
      );

    const lock = folder.read(".slipway/sandbox/slipway.lock");
    rmSync(join(folder.path, ".slipway/sandbox/slipway.lock"));
    await folder.run("lock", "--sandbox");
    expect(folder.read(".slipway/sandbox/slipway.lock")).toBe(lock);
    renameSync(join(folder.path, "copy.yaml"), join(folder.path, "renamed.yaml"));
    await folder.run("lock", "--sandbox", "-f", "renamed.yaml", "--take-over", "shop");
    expect(folder.read(".slipway/sandbox/renamed.lock")).toBe(lock);
  });

  test("shop with eu-web and shop-eu with web live side by side, and a kOps cluster of the same name is left alone", async () => {
    const ec2 = await folder.aws(EC2.EC2Client);
    const [SubnetId] = outputs.private_subnet_ids;
    const network = { zones: null, nat: null, vpcId: outputs.vpc_id, privateSubnets: outputs.private_subnet_ids };
    const guest = (name) => ({ ...merge(QUICK, { name, network }), nodeGroups: { web: SMALL } });
    async function plantKops(name) {
      const tags = { KubernetesCluster: name, [`kubernetes.io/cluster/${name}`]: "owned" };
      const Listeners = [{ Protocol: "TCP", LoadBalancerPort: 443, InstancePort: 443 }];
      await (await folder.aws(Classic.ElasticLoadBalancingClient)).send(
        new Classic.CreateLoadBalancerCommand({
          LoadBalancerName: `api-${name}`,
          Subnets: [SubnetId],
          Listeners,
          Tags: tagList(tags),
        }),
      );
      const group = { GroupName: `nodes.${name}`, Description: "kOps", VpcId: outputs.vpc_id };
      await ec2.send(new EC2.CreateSecurityGroupCommand({ ...group, ...tagged("security-group", tags) }));
      const machine = { ImageId: "ami-0123456789abcdef0", MinCount: 1, MaxCount: 1, SubnetId };
      await ec2.send(new EC2.RunInstancesCommand({ ...machine, ...tagged("instance", tags) }));
      const claim = { "kubernetes.io/created-for/pvc/name": "db", "kubernetes.io/created-for/pvc/namespace": "shop" };
      await ec2.send(
        new EC2.CreateVolumeCommand({
          Size: 5,
          AvailabilityZone: "us-west-2a",
          ...tagged("volume", { ...tags, ...claim }),
        }),
      );
    }

    await plantKops("legacy");
    folder.write("legacy.yaml", guest("legacy"));
    expect(await failure("up", "-f", "legacy.yaml")).toContain("These are tagged for the kOps cluster legacy");

    const before = await inventory();
    folder.write("guest.yaml", guest("shop-eu"));
    await folder.run("up", "--sandbox", "--yes", "-f", "guest.yaml");
    const ours = await inventory();
    await plantKops("shop-eu");
    const theirs = (await inventory()).length - ours.length;
    const { teardown } = await folder.json("down", "--sandbox", "--yes", "--delete-volumes", "-f", "guest.yaml");
    expect(teardown.stays.join("\n")).toMatch(/load balancer api-shop-eu[\s\S]*nodes\.shop-eu[\s\S]*volume vol-/);
    const after = await inventory();
    expect([after.length, after]).toEqual([before.length + theirs, expect.arrayContaining(before)]);
    expect((await folder.json("plan", "--sandbox")).changes).toEqual([]);
  });
});
