import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { ADMIN, MINIMAL } from "../../../test/support/folder.ts";
import { report } from "../../api/offline.ts";
import { capacityOf } from "../../estimate/capacity/index.ts";
import { costOf } from "../../estimate/cost/index.ts";
import { merge } from "../../util/values.ts";
import { reportAsHtml } from "./index.ts";

const page = async (settings = {}) => (await report(merge(MINIMAL, settings))).html;
const words = (html) => html.replace(/<style>[^<]*/, "").replace(/(<[^>]*>|\s)+/g, " ");
const tags = (html) => new Set([...html.matchAll(/<([^\s/>]+)/g)].map(([, name]) => name));

test("shows the network, the cost, the capacity and who has access", async () => {
  const text = words(await page());
  for (const part of [
    "in from 1.2.3.4/32",
    "from 3 NAT gateways",
    "Private 10.0.32.0/19 60 of 8,187 addresses out by NAT in b",
    "general 2–4 × m7g.large",
    "NAT gateways 3 × $0.045/hour $98.55 $98.55",
    "2–4 4–8 16–32 58–116",
    "ClusterAdmin 111122223333 role/platform",
  ])
    expect(text).toContain(part);
});

test("runs nothing and fetches nothing", async () => {
  const html = await page();
  expect(html).not.toMatch(/<script|\bsrc=|url\(|@import|https?:/);
  expect(html.match(/href="[^#"][^"]*"/g)).toEqual(['href="data:,"']);
});

test("text from the config stays text", async () => {
  const odd = `"'><x-odd/onclick=1>&amp;</style>`;
  const html = await page({
    network: { zones: ["us-west-2a", odd], endpoints: [odd] },
    access: [{ principal: ADMIN + odd, policies: [{ name: odd, namespaces: [odd] }], groups: [odd] }],
    nodeGroups: { general: { instanceTypes: [odd], taints: ["<x-odd>=<x-odd>:NoSchedule"], ssh: { from: [odd] } } },
    fargateProfiles: { jobs: { selectors: [odd] } },
    charts: { app: { chart: "oci://example.com/app", version: odd } },
    karpenter: { nodePools: { apps: { categories: [odd] } } },
  });
  expect(html).not.toContain("<x-odd");
  expect(html.match(/<\/style>/g)).toHaveLength(1);
  expect(html.split("&#34;&#39;&#62;&#60;x-odd/onclick=1&#62;&#38;amp;").length).toBeGreaterThan(10);
  expect([...tags(html)].filter((name) => !/^(!doctype|[a-z]+\d?)$/.test(name))).toEqual([]);
});

test("holds no chart value, user data or line of the config", async () => {
  const cluster = await clusterWith({
    nodeGroups: { general: { userData: "#!/bin/sh\necho hunter2" } },
    addons: { coredns: { values: { corefile: "hunter2" } } },
    charts: { app: { chart: "oci://example.com/app", version: "1.0.0", values: { password: "hunter2" } } },
  });
  const findings = [{ rule: "a", severity: "warning", path: "a", message: "Odd.", fix: "Fix it.", excerpt: "hunter2" }];
  const html = reportAsHtml(cluster, { ok: true, findings, cost: costOf(cluster), capacity: capacityOf(cluster) });
  expect(words(html)).toContain("Odd. Fix it.");
  expect(html).not.toContain("hunter2");
});

test.each([
  ["one NAT gateway", { network: { nat: "single" } }, "10.0.64.0/19 60 of 8,187 addresses out by NAT in a"],
  ["no NAT", { network: { nat: "none" } }, "VPC endpoints AWS services s3 · ec2"],
  ["a private API", { controlPlane: { publicAccess: false } }, "no public endpoint"],
  ["an open API", { controlPlane: { publicAccess: ["0.0.0.0/0"] } }, "in from anywhere"],
  [
    "a group that skips a zone",
    { nodeGroups: { general: { zones: ["us-west-2a", "us-west-2c"] } } },
    "only in us-west-2a, us-west-2c",
  ],
  ["a VPC that is not locked", { network: { vpcId: "default" } }, "Zone not known yet Node groups general"],
  ["subnets that are not sorted", { network: { subnets: ["subnet-0000000a"] } }, "Subnet subnet-0000000a"],
  [
    "a self-managed control plane",
    { controlPlane: { type: "self-managed" } },
    "Control plane member b m7g.large · etcd on 2 × 20 GiB",
  ],
  [
    "SSH",
    { nodeGroups: { general: { ssh: { keyName: "ops", from: ["10.9.0.0/16"] } } } },
    "Open on machines SSH from 10.9.0.0/16",
  ],
  [
    "admins in aws-auth",
    { awsAuth: { users: [{ arn: `${ADMIN}2`, groups: ["system:masters"] }] } },
    "2 principals 2 admins",
  ],
  ["Auto Mode", { autoMode: true }, "general-purpose nodes as needed"],
  ["Karpenter", { karpenter: true }, "default up to 1,000 vCPUs"],
  ["Fargate", { fargateProfiles: { jobs: { selectors: ["batch"] } } }, "jobs pods in batch"],
  ["hybrid nodes", { hybridNodes: { nodeCidrs: ["10.50.0.0/16"] } }, "Hybrid nodes nodes 10.50.0.0/16"],
])("draws %s", async (_, settings, expected) => {
  const text = words(await page(settings));
  expect(text).toContain(expected);
  expect(text).not.toMatch(/undefined|NaN|Infinity|\[object/);
});

test("draws a cluster with no nodes", async () => {
  expect(words((await report({ ...MINIMAL, nodeGroups: {} })).html)).toContain("No nodes a control plane alone");
});
