import { createHash } from "node:crypto";
import { expect, it } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { A, access, B, EXISTING, group, lockedVpc, offline, role } from "../../../test/support/findings.ts";
import { merge } from "../../util/values.ts";

const own = (controlPlane = {}, rest = {}) => merge({ controlPlane: { type: "self-managed", ...controlPlane } }, rest);
/** Text that does not compress: about 33 bytes a line are left. */
const noise = (lines) =>
  Array.from({ length: lines }, (_, line) => `# ${createHash("sha256").update(String(line)).digest("hex")}\n`).join("");

it.each([
  own(),
  own({ count: 1, publicAccess: false }),
  own({ count: 5, topology: "public", logs: [] }, { network: { nat: "none" }, name: "k8s.example.com" }),
  own({ userData: noise(100) }, { loadBalancerController: true, clusterAutoscaler: true }),
  own({ count: 1 }, { ...EXISTING, $lock: lockedVpc() }),
  own({}, { network: { vpcId: "default" } }),
])("accepts %j", async (settings) => expect(await offline(settings)).toEqual([]));

it.each([
  ["error only-self-managed controlPlane.count", { controlPlane: { count: 3 } }],
  ["error only-on-eks addons", own({}, { addons: { "metrics-server": true } })],
  ["error only-on-eks serviceAccounts", own({}, { serviceAccounts: { "shop/api": {} } })],
  ["error only-on-eks karpenter", own({}, { karpenter: true })],
  ["error only-on-eks controlPlane.encryption", own({ encryption: false })],
  ["error only-on-eks controlPlane.logs", own({ logs: ["audit"] })],
  ["error only-on-eks network.cni", own({}, { network: { cni: { prefixDelegation: true } } })],
  ["error only-on-eks nodeGroups.general.os", own({}, group({ os: "bottlerocket" }))],
  ["error only-on-eks loadBalancerController.iamOnly", own({}, { loadBalancerController: { iamOnly: true } })],
  ["error admins-only access[1]", own({}, access({ principal: role("dev"), policies: ["View"] }))],
  ["error self-managed-name name", own({}, { name: "sg-one" })],
  ["error self-managed-version version", own({}, { version: "1.31" })],
  ["error etcd-members controlPlane.count", own({ count: 2 })],
  ["error etcd-members controlPlane.count", own({ count: 4 })],
  ["warning etcd-members controlPlane.count", own({}, { network: { zones: 2 } })],
  ["error member-machine controlPlane.instanceType", own({ instanceType: "t3.micro" })],
  ["error member-machine controlPlane.etcdVolume", own({ etcdVolume: { type: "io2" } })],
  ["error api-server-flag controlPlane.apiServerFlags.etcd-servers", own({ apiServerFlags: { "etcd-servers": "x" } })],
  ["error bootstrap-size controlPlane.userData", own({ userData: noise(200) })],
  ["error bootstrap-size nodeGroups.general.userData", own({}, group({ userData: noise(400) }))],
  ["error address-plan controlPlane.podCidr", own({ podCidr: "10.0.0.0/12" })],
  ["error address-plan controlPlane.podCidr", own({ podCidr: "172.20.0.0/14" })],
  ["error address-plan controlPlane.podCidr", own({ podCidr: "100.96.0.0/22" })],
  ["error address-plan network.serviceCidr", own({}, { network: { serviceCidr: "10.0.128.0/20" } })],
  ["error topology network.nat", own({}, { network: { nat: "none" } })],
  ["error topology controlPlane.publicAccess", own({}, { network: { privateSubnets: [A, B] }, $lock: lockedVpc() })],
  ["error node-ports controlPlane.nodePortRange", own({ nodePortRange: { from: 32000, to: 31000 } })],
  ["warning node-ports controlPlane.ssh.from", own({ topology: "public", ssh: { from: ["0.0.0.0/0"] } })],
])("finds: %s", async (finding, settings) => expect(await offline(settings)).toContain(finding));

it("keeps the members where they are when a zone is added", async () => {
  const zones = ["b", "c"].map((letter, index) => ({ name: `us-west-2${letter}`, id: `usw2-az${index + 1}` }));
  const lock = { zones, controlPlaneZones: zones.map(({ id }) => id) };
  const { controlPlane } = await clusterWith(own({}, { network: { zones: 3 } }), lock);
  expect(controlPlane.members.map(({ key, subnet }) => `${key} ${subnet.key}`)).toEqual([
    "b private_b",
    "c private_c",
    "b-2 private_b",
  ]);
});
