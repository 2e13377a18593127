import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { capacityOf } from "./index.ts";

const capacity = async (settings, lock) => capacityOf(await clusterWith(settings, lock));
const needs = ({ subnets }) =>
  Object.fromEntries(subnets.filter(({ needed }) => needed).map(({ name, needed }) => [name, needed]));

test("adds up the minimal cluster", async () => {
  const found = await capacity();
  // An m7g.large has 2 vCPUs, 8 GiB and 3 interfaces of 10 addresses, and so takes 3 × 9 + 2 pods.
  expect(found).toMatchObject({
    nodes: { min: 2, max: 4 },
    vcpus: { min: 4, max: 8 },
    memoryGib: { min: 16, max: 32 },
    pods: { min: 58, max: 116 },
    services: 65534,
  });
  // Of four nodes in three zones, any zone may get two.
  expect(needs(found)).toEqual({ private_a: 60, private_b: 60, private_c: 60 });
  expect(found.subnets[0]).toMatchObject({ cidr: "10.0.0.0/19", addresses: 8187, zone: "us-west-2a" });
});

test.each([
  ["three full interfaces", {}, {}, { private_a: 30 }],
  ["one interface and a spare", {}, { maxPods: 8 }, { private_a: 20 }],
  ["its pods, two spares and its own", { cni: { warmIpTarget: 2 } }, { maxPods: 8 }, { private_a: 9 }],
  ["seven prefixes and a spare", { cni: { prefixDelegation: true } }, {}, { private_a: 8 * 16 + 1 }],
  ["one address with IPv6", { ipFamily: "ipv6" }, {}, { private_a: 1 }],
  ["one interface on Windows", {}, { os: "windows-2022", instanceTypes: ["m6i.large"] }, { private_a: 10 }],
  [
    "two interfaces from the pods' own subnet",
    { secondaryCidrs: ["100.64.0.0/16"], cni: { customNetworking: true } },
    {},
    { private_a: 1, pods_a: 20 },
  ],
])("a full node takes %s", async (_, network, group, expected) => {
  const general = { min: 1, max: 1, zones: ["us-west-2a"], ...group };
  expect(needs(await capacity({ network, nodeGroups: { general } }))).toEqual(expected);
});

test("the pods of a self-managed cluster take nothing from the subnets", async () => {
  const found = await capacity({ controlPlane: { type: "self-managed" } });
  expect([found.pods.max, needs(found)]).toEqual([440, { private_a: 2, private_b: 2, private_c: 2 }]);
});

test("an existing subnet's size comes from the lock", async () => {
  const settings = { network: { privateSubnets: ["subnet-0000000a"] } };
  const subnets = {
    "subnet-0000000a": { zone: { name: "us-west-2a", id: "usw2-az1" }, cidr: "10.1.0.0/26", public: false },
  };
  const vpc = { id: "vpc-0000000a", isDefault: false, cidrs: ["10.1.0.0/16"], subnets };
  expect((await capacity(settings)).subnets).toMatchObject([{ addresses: undefined, needed: 120 }]);
  expect((await capacity(settings, { vpc })).subnets).toMatchObject([{ addresses: 59, needed: 120 }]);
});
