import { generateKeyPairSync } from "node:crypto";
import { DescribeInstancesCommand, DescribeVolumesCommand, EC2Client } from "@aws-sdk/client-ec2";
import { GetRolePolicyCommand, IAMClient } from "@aws-sdk/client-iam";
import { ListResourceRecordSetsCommand, Route53Client } from "@aws-sdk/client-route-53";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { merge } from "../../src/util/values.ts";
import { startChartMirror } from "../support/chart-mirror.ts";
import { EXISTING } from "../support/findings.ts";
import { MINIMAL, userFolder } from "../support/folder.ts";
import { interrupt } from "../support/interrupts.ts";
import { NOT_THE_CLUSTERS } from "../support/self-managed.ts";

function sshPublicKey() {
  const key = Buffer.from(generateKeyPairSync("ed25519").publicKey.export({ format: "jwk" }).x, "base64url");
  return `ssh-ed25519 ${Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), key]).toString("base64")}`;
}

describe.concurrent("one member in public subnets, with a DNS name, a key pair and the load balancer controller", () => {
  const folder = userFolder();
  let mirror;
  beforeAll(async () => {
    mirror = await startChartMirror();
    folder.env = { SLIPWAY_CHART_MIRROR: mirror.url };
  });
  afterAll(() => mirror.stop());

  test("comes up, is tagged, and goes", async () => {
    const controlPlane = {
      type: "self-managed",
      count: 1,
      topology: "public",
      dns: { name: "api.example.com", zone: "Z0123456789ABC" },
      ssh: { publicKey: sshPublicKey(), from: ["1.2.3.4/32"] },
      etcdVolume: { size: 30 },
    };
    const network = { nat: "none", zones: 2, dhcp: { domainName: "example.com" } };
    folder.write(
      "slipway.yaml",
      merge(MINIMAL, { controlPlane, network, tags: { team: "a" }, loadBalancerController: true }),
    );
    const { outputs } = await folder.rehearse();

    const kubectl = await folder.kubectl();
    const { data } = await kubectl.get("configmap", "-n", "kube-system", "aws-load-balancer-controller-values");
    expect(JSON.parse(data.values)).toMatchObject({
      hostNetwork: true,
      nodeSelector: { "node-role.kubernetes.io/control-plane": "" },
      vpcId: outputs.vpc_id,
    });
    const { PolicyDocument } = await (await folder.aws(IAMClient)).send(
      new GetRolePolicyCommand({ RoleName: outputs.control_plane_role_name, PolicyName: "slipway" }),
    );
    expect(decodeURIComponent(PolicyDocument)).toContain("elbv2.k8s.aws/cluster");

    const { ResourceRecordSets } = await (await folder.aws(Route53Client)).send(
      new ListResourceRecordSetsCommand({ HostedZoneId: controlPlane.dns.zone }),
    );
    expect(ResourceRecordSets.find(({ Type }) => Type === "A").Name).toBe("api.example.com.");

    const ec2 = await folder.aws(EC2Client);
    const Filters = [
      { Name: "tag:team", Values: ["a"] },
      { Name: "tag:kubernetes.io/cluster/hello", Values: ["owned"] },
    ];
    const { Volumes } = await ec2.send(new DescribeVolumesCommand({ Filters }));
    expect(Volumes.filter(({ Size, Encrypted }) => Size === 30 && Encrypted)).toHaveLength(2);
    expect((await ec2.send(new DescribeInstancesCommand({ Filters }))).Reservations).toHaveLength(3);

    await folder.run("down", "--sandbox", "--yes");
    expect(new Set(await folder.json("sandbox", "inventory"))).toEqual(NOT_THE_CLUSTERS);
  });
});

describe.concurrent("a private API in an existing VPC, with the user's own pod network", () => {
  const folder = userFolder();

  test("comes up though the first run is killed, and its nodes wait for that network", async () => {
    const controlPlane = {
      type: "self-managed",
      publicAccess: false,
      podNetwork: "none",
      securityGroups: ["sg-0000000a"],
    };
    const labels = { app: "cilium" };
    const pod = { hostNetwork: true, containers: [{ name: "agent", image: "stand-in" }] };
    const spec = { selector: { matchLabels: labels }, template: { metadata: { labels }, spec: pod } };
    const manifests = [{ apiVersion: "apps/v1", kind: "DaemonSet", metadata: { name: "cilium" }, spec }];
    folder.write("slipway.yaml", merge(MINIMAL, { ...EXISTING, controlPlane, manifests }));
    expect(await interrupt(folder, "up", { write: 45, victim: "both" })).toBeDefined();
    await folder.rehearse();
    const inventory = await folder.json("sandbox", "inventory");
    expect(inventory.filter((line) => /volume \w+(-2)?\.etcd-/.test(line))).toHaveLength(6);
    expect(inventory.filter((line) => /interface hello-control-plane-/.test(line))).toHaveLength(3);
    const kubectl = await folder.kubectl();
    expect((await kubectl("wait", "nodes", "--all", "--for", "condition=Ready")).stdout.split("\n")).toHaveLength(5);
    expect((await kubectl("get", "daemonset", "-n", "kube-system", "kube-flannel")).stderr).toContain("NotFound");
  });
});
