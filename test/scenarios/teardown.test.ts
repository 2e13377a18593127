import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import * as EC2 from "@aws-sdk/client-ec2";
import { execa } from "execa";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { merge } from "../../src/util/values.ts";
import { startChartMirror } from "../support/chart-mirror.ts";
import { eventually } from "../support/eventually.ts";
import { QUICK, userFolder } from "../support/folder.ts";

const SERVICE = {
  apiVersion: "v1",
  kind: "Service",
  metadata: { name: "web" },
  spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
};
const INGRESS = {
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name: "web" },
  spec: { ingressClassName: "alb", defaultBackend: { service: { name: "web", port: { number: 80 } } } },
};
const LEFT_BY_DOWN = ["iam role platform", "s3 bucket slipway-state-111122223333-us-west-2"];

describe("two clusters with load balancers in one VPC", () => {
  const folder = userFolder();
  let [mirror, sandbox, outputs, hostOnly] = [];
  const balancers = async () => (await sandbox.inventory()).filter((line) => line.includes("load-balancer k8s-"));

  async function bringUp(file, config) {
    folder.write(file, merge(QUICK, { loadBalancerController: true, nodeGroups: { general: { min: 1 } }, ...config }));
    const result = await folder.json("up", "--sandbox", "--yes", "-f", file);
    const count = (await balancers()).length;
    await (await folder.kubectl(file)).apply(SERVICE, INGRESS);
    await eventually(async () => (await balancers()).length, count + 2);
    return result.outputs;
  }

  beforeAll(async () => {
    mirror = await startChartMirror();
    folder.env = { SLIPWAY_CHART_MIRROR: mirror.url };
    sandbox = await folder.sandbox();
    await sandbox.setConditions({ leaks: true });
    outputs = await bringUp("slipway.yaml", {});
    hostOnly = await sandbox.inventory();
    const network = { zones: null, nat: null, vpcId: outputs.vpc_id, privateSubnets: outputs.private_subnet_ids };
    await bringUp("guest.yaml", { name: "guest", network });
  });
  afterAll(() => mirror.stop());

  test("the VPC's owner is not taken down while the other cluster is in it", async () => {
    const before = await sandbox.inventory();
    const { exitCode, stderr } = await folder.try("down", "--sandbox", "--yes");
    expect([exitCode, stderr]).toEqual([1, expect.stringContaining("is not Slipway's, and would block the teardown")]);
    expect(await sandbox.inventory()).toEqual(before);
  });

  test("down says when something recreates a Service", async () => {
    const kubectl = await folder.kubectl("guest.yaml");
    // As quick as a controller, which starting kubectl each time is not on a busy machine.
    const proxy = kubectl("proxy", "--port=0");
    const [address] = /127\S+/.exec(await once(proxy.stdout, "data"));
    const url = `http://${address}/api/v1/namespaces/default/services?fieldManager=kubectl`;
    const create = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(SERVICE) };
    const run = folder.try("down", "--sandbox", "--yes", "-f", "guest.yaml");
    while (run.exitCode === null) await Promise.all([fetch(url, create).then((reply) => reply.text()), sleep(200)]);
    proxy.kill();
    expect((await run).stderr).toMatch(/Something in the cluster \(kubectl[\w-]*\) recreates Service default\/web/);
  });

  test("down removes one cluster and all that its controllers created, keeps its data, and leaves the other untouched", async () => {
    const Tags = Object.entries({
      "kubernetes.io/cluster/guest": "owned",
      "kubernetes.io/created-for/pvc/name": "db",
      "kubernetes.io/created-for/pvc/namespace": "shop",
    });
    const volume = {
      Size: 5,
      AvailabilityZone: "us-west-2a",
      TagSpecifications: [{ ResourceType: "volume", Tags: Tags.map(([Key, Value]) => ({ Key, Value })) }],
    };
    const ec2 = await folder.aws(EC2.EC2Client);
    const { VolumeId } = await ec2.send(new EC2.CreateVolumeCommand(volume));
    const { stdout, stderr, exitCode } = await folder.try("down", "--sandbox", "--yes", "-f", "guest.yaml");
    expect(exitCode, stderr).toBe(0);
    expect(stdout).toMatch(/These will stay:\n +volume vol-\w+ \(shop\/db, 5 GiB\)/);
    expect(stderr).toContain("Removed the interface");
    await ec2.send(new EC2.DeleteVolumeCommand({ VolumeId }));
    expect(await sandbox.inventory()).toEqual(hostOnly);
    expect((await folder.json("status", "--sandbox")).healthy).toBe(true);
  });

  test("plain destroy gets DependencyViolation, and down then removes all that it can prove ours, though the API server is gone", async () => {
    const earlier = (await sandbox.record()).length;
    const calls = async (wanted) =>
      (await sandbox.record()).slice(earlier).filter(({ action }) => action === wanted).length;
    const isStuck = async () => (await calls("DeleteLogGroup")) > 0 && (await calls("DeleteSubnet")) >= 18;
    const destroy = folder.try("tofu", "aws", "--sandbox", "--", "destroy", "-auto-approve");
    // The provider would go on trying for twenty minutes, so it is stopped once the cluster is gone and the subnets have had their tries.
    await vi.waitUntil(isStuck, { timeout: 600_000, interval: 1000 });
    await execa("pkill", ["-INT", "-P", String(destroy.pid)]);
    const { exitCode, all } = await destroy;
    expect([exitCode, all]).toEqual([1, expect.stringContaining("DependencyViolation")]);
    expect(await balancers()).toHaveLength(2);

    // The destroy took the log group out of the state, and the one that EKS has made since has only its name to go by.
    expect(await folder.run("down", "--sandbox", "--yes")).toMatch(
      /These will stay:[\s\S]*the log group \/aws\/eks\/hello/,
    );
    expect(await sandbox.inventory()).toEqual([...LEFT_BY_DOWN, "logs log-group /aws/eks/hello/cluster"].sort());
  });
});
