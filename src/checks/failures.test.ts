// The known ways in which a cluster on AWS goes wrong, by their ids in the catalogue of failures.

import { existsSync, readFileSync } from "node:fs";
import { afterAll, beforeAll, describe, expect, it, vi } from "vitest";
import { clusterWith } from "../../test/support/cluster.ts";
import {
  A,
  access,
  B,
  C,
  EXISTING,
  group,
  KEY,
  lockedVpc,
  offline,
  online,
  role,
} from "../../test/support/findings.ts";
import { ADMIN } from "../../test/support/folder.ts";
import { compileStacks } from "../stacks/index.ts";
import { merge } from "../util/values.ts";

beforeAll(() => vi.setSystemTime("2027-01-02"));
afterAll(() => vi.useRealTimers());

const plane = (controlPlane) => ({ controlPlane });
const network = (settings) => ({ network: settings });
const fargate = (profile, name = "apps") => ({ fargateProfiles: { [name]: profile } });
const entry = (settings) => access({ principal: role("other"), ...settings });
const selfManaged = (settings) => ({ version: "1.35", ...plane({ type: "self-managed", ...settings }) });
const types = (...instanceTypes) => group({ instanceTypes });
const IPV6 = network({ ipFamily: "ipv6" });
const TAINTED = group({ taints: ["dedicated=gpu:NoSchedule"] });
const FARGATE_ONLY = { nodeGroups: null };
const zones = (...list) => ({ region: "us-east-1", ...network({ zones: list }) });
const scoped = (namespace) => ({
  namespaces: { shop: {} },
  ...entry({ policies: [{ name: "Edit", namespaces: [namespace] }] }),
});
const script = (bytes) =>
  `#!/bin/bash\n${Array.from({ length: bytes / 25 }, (_, index) => `echo ${Math.sin(index + 1).toFixed(16)}`).join("\n")}`;
const onFargate = (identity) => ({
  ...fargate({ selectors: ["shop"] }),
  serviceAccounts: { "shop/api": { identity } },
});

/** Each has an id, the finding, the input that earns it, and a neighbour that earns none. */
const REJECTED = [
  ["N01", "error control-plane-zones network.zones", network({ zones: ["us-west-2a"] }), network({ zones: 2 })],
  [
    "N01",
    "error control-plane-zones controlPlane.subnets",
    { ...EXISTING, ...plane({ subnets: [A, C] }), $lock: lockedVpc() },
    { ...EXISTING, ...plane({ subnets: [A, B] }), $lock: lockedVpc() },
  ],
  [
    "N02",
    "error control-plane-zones network.zones",
    zones("use1-az1", "use1-az3"),
    zones("use1-az1", "use1-az2", "use1-az3"),
  ],
  [
    "N03",
    "error service-range network.serviceCidr",
    network({ serviceCidr: "10.0.0.0/16" }),
    network({ serviceCidr: "10.1.0.0/16" }),
  ],
  [
    "N03",
    "error service-range network.serviceCidr",
    network({ serviceCidr: "10.1.0.0/25" }),
    network({ serviceCidr: "10.1.0.0/24" }),
  ],
  [
    "N03",
    "error service-range network.serviceCidr",
    network({ serviceCidr: "10.32.0.0/11" }),
    network({ serviceCidr: "10.32.0.0/12" }),
  ],
  [
    "N03",
    "error service-range network.serviceCidr",
    network({ secondaryCidrs: ["10.1.0.0/16"], serviceCidr: "10.1.0.0/20" }),
    network({ secondaryCidrs: ["10.1.0.0/16"] }),
  ],
  [
    "N05",
    "error no-way-out nodeGroups.general.subnets",
    group({ subnets: "public", publicIp: false }),
    group({ subnets: "public" }),
  ],
  [
    "N06",
    "error no-way-out nodeGroups.general.subnets",
    { ...EXISTING, ...group({ subnets: [A, C] }) },
    { ...EXISTING, ...group({ subnets: [A, B] }) },
  ],
  [
    "N09",
    "warning subnet-capacity nodeGroups.general.max",
    { ...network({ cidr: "10.0.0.0/21", zones: 2 }), ...group({ instanceTypes: ["m5.2xlarge"], max: 20 }) },
    { ...network({ cidr: "10.0.0.0/18", zones: 2 }), ...group({ instanceTypes: ["m5.2xlarge"], max: 20 }) },
  ],
  [
    "N09",
    "error subnet-capacity nodeGroups.general.min",
    { ...network({ cidr: "10.0.0.0/21", zones: 2 }), ...group({ instanceTypes: ["m5.2xlarge"], min: 20, max: 20 }) },
    { ...network({ cidr: "10.0.0.0/21", zones: 2 }), ...group({ instanceTypes: ["m5.2xlarge"], min: 8, max: 8 }) },
  ],
  [
    "N10",
    "error ipv6 nodeGroups.general.instanceTypes",
    { ...IPV6, ...types("m4.large") },
    { ...IPV6, ...types("m5.large") },
  ],
  ["N10", "error ipv6 network.serviceCidr", network({ ipFamily: "ipv6", serviceCidr: "10.1.0.0/16" }), IPV6],
  [
    "C01",
    "error unknown-key controlPlane.privateAccess",
    plane({ publicAccess: false, privateAccess: false }),
    plane({ publicAccess: false }),
  ],
  ["C04", "error unsupported-version version", { version: "1.24" }, { version: "1.35" }],
  ["C04", "error unsupported-version version", { version: "1.31" }, { version: "1.37" }],
  [
    "C04",
    "warning unknown-version version",
    { version: "1.38" },
    { version: "1.38", $lock: { versions: { 1.38: { addons: {}, images: {} } } } },
  ],
  [
    "C11",
    "error public-access-range controlPlane.publicAccess[0]",
    plane({ publicAccess: ["10.0.0.0/8"] }),
    plane({ publicAccess: ["11.0.0.0/8"] }),
  ],
  [
    "C11",
    "error public-access-range controlPlane.publicAccess[0]",
    plane({ publicAccess: ["198.51.100.0/24"] }),
    plane({ publicAccess: ["198.51.101.0/24"] }),
  ],
  ["A01", "error no-admin access", { access: [{ principal: ADMIN, policies: ["Admin"] }] }, access()],
  [
    "A04",
    "error invalid-arn access[1].principal",
    access({ principal: "arn:aws:sts::111122223333:assumed-role/Admin/me" }),
    access({ principal: role("Admin") }),
  ],
  [
    "A04",
    "error invalid-principal access[1].principal",
    access({ principal: role("aws-service-role/eks.amazonaws.com/AWSServiceRoleForAmazonEKS") }),
    access({ principal: role("service-role/builds") }),
  ],
  [
    "A05",
    "error invalid-principal access[1].principal",
    access({ principal: role("AWSReservedSSO_Admin_0123") }),
    access({ principal: role("aws-reserved/sso.amazonaws.com/AWSReservedSSO_Admin_0123") }),
  ],
  ["A06", "error reserved-identity access[1].username", entry({ username: "eks:me" }), entry({ username: "team:me" })],
  [
    "A06",
    "error reserved-identity access[1].groups[0]",
    entry({ groups: ["system:nodes"] }),
    entry({ groups: ["system:masters"] }),
  ],
  [
    "A10",
    "error entry-type access[1].policies",
    entry({ type: "linux-nodes", policies: ["View"] }),
    entry({ type: "linux-nodes" }),
  ],
  [
    "A10",
    "error invalid-value access[1].policies[0].namespaces",
    entry({ policies: [{ name: "Edit", namespaces: [] }] }),
    entry({ policies: [{ name: "Edit" }] }),
  ],
  ["A10", "warning unknown-namespace access[1].policies[0].namespaces[0]", scoped("shpo"), scoped("shop")],
  [
    "W01",
    "error mixed-architectures nodeGroups.general.instanceTypes",
    types("m5.large", "m7g.large"),
    types("m6g.large", "m7g.large"),
  ],
  [
    "W01",
    "error image-type nodeGroups.general.imageType",
    group({ imageType: "AL2023_x86_64_STANDARD" }),
    group({ imageType: "AL2023_ARM_64_STANDARD" }),
  ],
  [
    "W02",
    "error image-type nodeGroups.general.imageType",
    group({ imageType: "AL2_ARM_64" }),
    group({ imageType: "AL2023_ARM_64_STANDARD" }),
  ],
  ["W04", "error group-size nodeGroups.general.desired", group({ desired: 1 }), group({ desired: 2 })],
  ["W04", "error group-size nodeGroups.general.min", group({ min: 5 }), group({ min: 4 })],
  [
    "W06",
    "error reserved-label nodeGroups.general.labels.node-role.kubernetes.io/worker",
    group({ labels: { "node-role.kubernetes.io/worker": "true" } }),
    group({ labels: { "node.kubernetes.io/worker": "true" } }),
  ],
  [
    "W08",
    "error group-keys nodeGroups.general.diskSize",
    group({ launchTemplate: { id: "lt-0000000a", version: 1 }, diskSize: 100 }),
    group({ launchTemplate: false, diskSize: 100 }),
  ],
  ["W13", "error too-few-pods nodeGroups.general.instanceTypes", types("t3.micro"), types("t3.small")],
  [
    "W14",
    "error fargate-profile fargateProfiles.apps.subnets",
    { ...EXISTING, ...fargate({ selectors: ["a"], subnets: [C] }) },
    { ...EXISTING, ...fargate({ selectors: ["a"], subnets: [A] }) },
  ],
  [
    "W14",
    "error fargate-profile fargateProfiles.apps.selectors",
    fargate({ selectors: [..."abcdef"] }),
    fargate({ selectors: [..."abcde"] }),
  ],
  [
    "W14",
    "error missing-key fargateProfiles.apps.selectors[0].namespace",
    fargate({ selectors: [{ labels: { a: "b" } }] }),
    fargate({ selectors: [{ namespace: "a", labels: { a: "b" } }] }),
  ],
  [
    "W14",
    "error fargate-profile fargateProfiles.eks-apps",
    fargate({ selectors: ["a"] }, "eks-apps"),
    fargate({ selectors: ["a"] }, "apps-eks"),
  ],
  ["D01", "error no-network-plugin addons.vpc-cni", { addons: { "vpc-cni": false } }, { addons: { "vpc-cni": true } }],
  ["D02", "error nowhere-to-run nodeGroups", group({ min: 0 }), group({ min: 0, desired: 1 })],
  [
    "D03",
    "error nowhere-to-run nodeGroups",
    TAINTED,
    {
      ...TAINTED,
      storageClasses: false,
      addons: { coredns: { values: { tolerations: [{ key: "dedicated", operator: "Exists" }] } } },
    },
  ],
  [
    "D03",
    "error nowhere-to-run fargateProfiles",
    { ...FARGATE_ONLY, ...fargate({ selectors: ["shop"] }) },
    { ...FARGATE_ONLY, ...fargate({ selectors: ["shop", "kube-*"] }) },
  ],
  [
    "D05",
    "error addon-settings addons.vpc-cni.values.env.ENABLE_POD_ENI",
    { addons: { "vpc-cni": { values: { env: { ENABLE_POD_ENI: true } } } } },
    { addons: { "vpc-cni": { values: { env: { ENABLE_POD_ENI: "true" } } } } },
  ],
  ["D08", "error karpenter-capacity karpenter", { nodeGroups: null, karpenter: true }, { karpenter: true }],
  ["I03", "error identity-method serviceAccounts.shop/api.identity", onFargate("pod-identity"), onFargate("irsa")],
  [
    "L03",
    "error reserved-tag tags.kubernetes.io/cluster/hello",
    { tags: { "kubernetes.io/cluster/hello": "owned" } },
    { tags: { cluster: "hello" } },
  ],
  [
    "L04",
    "error controller-version loadBalancerController.version",
    { loadBalancerController: { version: "9.0.0" } },
    { loadBalancerController: { version: "3.5.0" } },
  ],
  ["U03", "error version-skew nodeGroups.general.version", group({ version: "1.32" }), group({ version: "1.33" })],
  [
    "U05",
    "error image-release nodeGroups.general.release",
    group({ release: "1.35.2-20261201" }),
    group({ release: "1.36.2-20261201" }),
  ],
  ["U07", "warning extended-support version", { version: "1.34" }, { version: "1.35" }],
  ["S01", "error etcd-members controlPlane.count", selfManaged({ count: 2 }), selfManaged({ count: 3 })],
  ["S01", "error etcd-members controlPlane.count", selfManaged({ count: 4 }), selfManaged({ count: 5 })],
  [
    "S02",
    "error address-plan controlPlane.podCidr",
    selfManaged({ podCidr: "10.0.0.0/14" }),
    selfManaged({ podCidr: "10.4.0.0/14" }),
  ],
  [
    "S02",
    "error address-plan network.serviceCidr",
    { ...selfManaged(), ...network({ serviceCidr: "10.0.16.0/20" }) },
    { ...selfManaged(), ...network({ serviceCidr: "10.1.16.0/20" }) },
  ],
  [
    "S03",
    "error bootstrap-size controlPlane.userData",
    selfManaged({ userData: script(60_000) }),
    selfManaged({ userData: script(500) }),
  ],
  [
    "S03",
    "error user-data-size nodeGroups.general.userData",
    group({ userData: script(15_000) }),
    group({ userData: script(13_000) }),
  ],
];

const vpc = (facts, settings = {}) => merge({ ...EXISTING, $aws: { vpc: facts } }, settings);
const subnetA = (facts, settings) => vpc({ subnets: { [A]: facts } }, settings);
const caller = (name) => ({ $aws: { caller: `arn:aws:sts::111122223333:assumed-role/${name}/me` } });
const addresses = (used) => ({ $aws: { quotas: { addresses: { limit: 5, used } } } });
const offered = (...letters) => ({
  $aws: { offerings: { "m7g.large": letters.map((letter) => `us-west-2${letter}`) } },
});
const disks = (admits, arn = KEY) => ({
  ...(arn === KEY && group({ diskKey: KEY })),
  $aws: { keys: { [arn]: { state: "Enabled", symmetric: true, admits } } },
});
const build = (version) => ({
  addons: { coredns: { version } },
  $aws: { addonBuilds: { coredns: ["v1.12.1-eksbuild.2"] } },
});
const closed = (properties) => ({ type: "object", additionalProperties: false, properties });
const CNI_SCHEMA = {
  $schema: "http://json-schema.org/draft-06/schema#",
  $ref: "#/definitions/Cni",
  definitions: { Cni: closed({ env: closed({ MAX_ENI: { type: "string" } }) }) },
};
const cniEnv = (env) => ({
  addons: { "vpc-cni": { values: { env } } },
  $aws: { addonSchemas: { "vpc-cni": CNI_SCHEMA } },
});
const podRole = (...Action) => {
  const trust = JSON.stringify({
    Statement: { Effect: "Allow", Principal: { Service: "pods.eks.amazonaws.com" }, Action },
  });
  return {
    serviceAccounts: { "shop/api": { role: role("api") } },
    $aws: { roles: { [role("api")]: { arn: role("api"), trust } } },
  };
};
const realAdmin = (arn) => ({ $aws: { roles: { [ADMIN]: { arn, trust: "" } } } });
const CONTROLLER = { loadBalancerController: true };

const FOUND_ONLINE = [
  ["N04", "error vpc-dns network.vpcId", vpc({ dnsHostnames: false }), vpc({})],
  ["N04", "warning vpc-dns network.vpcId", vpc({ dhcp: { nameServers: ["10.9.9.9"] } }), vpc({})],
  [
    "N05",
    "error subnet-route nodeGroups.general.subnets",
    vpc({ subnets: { [C]: { assignsPublicIp: false } } }, group({ subnets: "public" })),
    vpc({}, group({ subnets: "public" })),
  ],
  [
    "N06",
    "error subnet-route nodeGroups.general.subnets",
    subnetA({ route: "blackhole" }),
    subnetA({ route: "blackhole" }, network({ nat: "none" })),
  ],
  ["N08", "error subnet-addresses controlPlane.subnets", subnetA({ free: 5 }), subnetA({ free: 6 })],
  [
    "N10",
    "error subnet-addresses network.ipFamily",
    subnetA({ assignsIpv6: true }, IPV6),
    vpc({ subnets: { [A]: { assignsIpv6: true }, [B]: { assignsIpv6: true } } }, IPV6),
  ],
  ["N12", "error over-quota network.nat", addresses(3), addresses(2)],
  [
    "C03",
    "warning private-endpoint controlPlane.publicAccess",
    plane({ publicAccess: false }),
    { ...plane({ publicAccess: false }), storageClasses: false },
  ],
  ["A01", "error cannot-sign-in access", caller("ci"), caller("platform")],
  ["A05", "error missing-reference access[0].principal", realAdmin(role("teams/platform")), realAdmin(ADMIN)],
  ["W03", "error not-offered nodeGroups.general.instanceTypes", offered("a", "b", "d"), offered("a", "b", "c")],
  ["W11", "error unusable-key nodeGroups.general.diskKey", disks("root"), disks("role/AWSServiceRoleForAutoScaling")],
  ["W11", "error unusable-key nodeGroups.general", disks("root", "default"), disks(undefined, "default")],
  ["D04", "error addon-version addons.coredns.version", build("v1.11.4-eksbuild.1"), build("v1.12.1-eksbuild.2")],
  [
    "D05",
    "error addon-values addons.vpc-cni.values.env.DISABLE_TCP_EARLY_DEMUX",
    cniEnv({ DISABLE_TCP_EARLY_DEMUX: "true" }),
    cniEnv({ MAX_ENI: "2" }),
  ],
  [
    "I02",
    "error role-trust serviceAccounts.shop/api.role",
    podRole("sts:AssumeRole"),
    podRole("sts:AssumeRole", "sts:TagSession"),
  ],
  [
    "L01",
    "warning load-balancer-subnets network",
    subnetA({ tags: { "kubernetes.io/cluster/other": "owned" } }, CONTROLLER),
    subnetA({}, CONTROLLER),
  ],
];

describe.each([
  ["check", offline, REJECTED],
  ["preflight", online, FOUND_ONLINE],
])("%s finds", (_, find, rows) => {
  it.each(rows)("%s: %s", async (_id, finding, failing, neighbour) => {
    expect(await find(failing)).toContain(finding);
    expect(await find(neighbour)).toEqual([]);
  });
});

/** The arguments of the resources whose addresses start with a prefix, with references as their paths. */
async function compiled(settings) {
  const cluster = await clusterWith(settings);
  const resources = Object.values(compileStacks(cluster)).flatMap((stack) => [...stack.resources]);
  const plain = (args) =>
    JSON.parse(
      JSON.stringify(
        args,
        (_, value) => value?.address ?? (value?.constructor?.name === "Reference" ? value.path : value),
      ),
    );
  const all = (prefix) =>
    resources.filter(([address]) => address.startsWith(prefix)).map(([, { args }]) => plain(args));
  return { cluster, all, one: (prefix) => all(prefix)[0], text: (prefix) => JSON.stringify(all(prefix)) };
}

const CUSTOM_IMAGE = group({ image: "ami-0000000a", diskSize: 100, ssh: { keyName: "mine" } });

/** Each has an id, the settings that invite the failure, and what the output must be so that it cannot happen. */
const PREVENTED = [
  [
    "N04",
    network({ dhcp: {} }),
    ({ one }) => {
      expect(one("aws_vpc.main")).toMatchObject({ enable_dns_support: true, enable_dns_hostnames: true });
      expect(one("aws_vpc_dhcp_options.")).toMatchObject({
        domain_name: "us-west-2.compute.internal",
        domain_name_servers: ["AmazonProvidedDNS"],
      });
    },
  ],
  [
    "N05",
    group({ subnets: "public" }),
    ({ all }) =>
      expect(all("aws_subnet.public").map((each) => each.map_public_ip_on_launch)).toEqual([true, true, true]),
  ],
  [
    "N07",
    { ...network({ nat: "none" }), ...CONTROLLER, serviceAccounts: { "a/b": { identity: "irsa" } } },
    ({ all, one }) => {
      const services = all("aws_vpc_endpoint.").map(({ service_name }) =>
        service_name.replace("com.amazonaws.us-west-2.", ""),
      );
      expect(services).toEqual(
        expect.arrayContaining(["s3", "ec2", "ecr.api", "ecr.dkr", "sts", "eks-auth", "elasticloadbalancing"]),
      );
      expect(one("aws_vpc_security_group_ingress_rule.endpoints")).toMatchObject({
        cidr_ipv4: "10.0.0.0/16",
        from_port: 443,
      });
    },
  ],
  [
    "N08",
    {},
    ({ one }) => {
      expect(one("aws_eks_cluster").vpc_config.subnet_ids).toEqual(
        [..."abc"].map((zone) => `aws_subnet.control_plane_${zone}.id`),
      );
      expect(one("aws_eks_node_group").subnet_ids).toEqual([..."abc"].map((zone) => `aws_subnet.private_${zone}.id`));
    },
  ],
  [
    "N13",
    group({ managed: false }),
    ({ one }) =>
      expect(one("aws_launch_template").vpc_security_group_ids).toEqual([
        "aws_eks_cluster.main.vpc_config[0].cluster_security_group_id",
      ]),
  ],
  [
    "C02",
    {},
    ({ one }) =>
      expect(one("aws_eks_cluster").vpc_config).toMatchObject({
        endpoint_private_access: true,
        public_access_cidrs: ["1.2.3.4/32"],
      }),
  ],
  [
    "C05",
    {
      name: "n".repeat(100),
      nodeGroups: { ["g".repeat(80)]: { instanceTypes: ["m7g.large"], min: 1, max: 1, ssm: true } },
    },
    ({ all }) => {
      const names = all("aws_iam_role.").map(({ name }) => name);
      expect(new Set(names).size).toBe(names.length);
      expect(Math.max(...names.map(({ length }) => length))).toBe(64);
      expect(Math.max(...all("aws_eks_node_group").map(({ node_group_name }) => node_group_name.length))).toBe(63);
    },
  ],
  [
    "C10",
    { autoMode: true },
    ({ one, text }) => {
      const on = { enabled: true };
      expect(one("aws_eks_cluster")).toMatchObject({
        bootstrap_self_managed_addons: false,
        compute_config: on,
        storage_config: { block_storage: on },
        kubernetes_network_config: { elastic_load_balancing: on },
      });
      expect(text("aws_iam_role_policy_attachment.cluster")).toContain("AmazonEKSComputePolicy");
      expect(text("aws_iam_role.cluster")).toContain("sts:TagSession");
    },
  ],
  [
    "A02",
    {
      ...access({ principal: ADMIN, policies: ["View"] }, { principal: role("nodes"), type: "linux-nodes" }),
      nodes: { role: role("nodes") },
    },
    ({ all, one }) => {
      expect(one("aws_eks_cluster").access_config.bootstrap_cluster_creator_admin_permissions).toBe(false);
      expect(all("aws_eks_access_entry").map(({ principal_arn }) => principal_arn)).toEqual([ADMIN, role("nodes")]);
      expect(all("aws_eks_access_policy_association")).toHaveLength(2);
    },
  ],
  [
    "A03",
    { assumeRole: role("ci") },
    ({ all }) =>
      expect(all("aws_eks_access_entry").map(({ principal_arn }) => principal_arn)).toEqual([
        ADMIN,
        "aws_iam_role.nodes.arn",
      ]),
  ],
  [
    "A06",
    entry({ groups: ["system:masters"] }),
    ({ one }) => {
      expect(one("aws_eks_access_entry.role_other").kubernetes_groups).toEqual([]);
      expect(one("aws_eks_access_policy_association.role_other").policy_arn).toMatch(/AmazonEKSClusterAdminPolicy$/);
    },
  ],
  ["A08", {}, ({ one }) => expect(one("aws_eks_cluster").access_config.authentication_mode).toBe("API")],
  [
    "A08",
    { awsAuth: {} },
    ({ one }) => expect(one("aws_eks_cluster").access_config.authentication_mode).toBe("API_AND_CONFIG_MAP"),
  ],
  [
    "A09",
    {},
    ({ one }) => {
      expect(one("aws_eks_access_entry.nodes").lifecycle.replace_triggered_by).toEqual([
        "aws_iam_role.nodes.unique_id",
      ]);
      expect(one("aws_eks_node_group").depends_on).toContain("aws_eks_access_entry.nodes");
    },
  ],
  [
    "A11",
    { ...group({ managed: false }), karpenter: true },
    ({ all }) =>
      expect(
        all("aws_eks_access_entry")
          .filter(({ type }) => type === "EC2_LINUX")
          .map(({ principal_arn }) => principal_arn),
      ).toEqual(["aws_iam_role.nodes.arn", expect.stringMatching(/^aws_iam_role\.karpenter.*\.arn$/)]),
  ],
  ["W01", {}, ({ one }) => expect(one("aws_eks_node_group").ami_type).toBe("AL2023_ARM_64_STANDARD")],
  [
    "W07",
    CUSTOM_IMAGE,
    ({ text }) =>
      expect(text("aws_launch_template")).toMatch(
        /apiServerEndpoint.*main\.endpoint.*certificateAuthority.*certificate_authority.*cidr: 172\.20\.0\.0\/16/,
      ),
  ],
  [
    "W08",
    CUSTOM_IMAGE,
    ({ one }) => {
      for (const key of ["ami_type", "version", "release_version", "disk_size", "remote_access"])
        expect(one("aws_eks_node_group")).not.toHaveProperty(key);
      for (const key of ["instance_type", "iam_instance_profile", "network_interfaces"])
        expect(one("aws_launch_template")).not.toHaveProperty(key);
      expect(one("aws_launch_template")).toMatchObject({ image_id: "ami-0000000a", key_name: "mine" });
    },
  ],
  [
    "W09",
    group({ securityGroups: ["sg-0000000a"] }),
    ({ one }) =>
      expect(one("aws_launch_template").vpc_security_group_ids).toEqual([
        expect.stringContaining("cluster_security_group_id"),
        "sg-0000000a",
      ]),
  ],
  [
    "W10",
    group({ os: "bottlerocket", diskSize: 100 }),
    ({ one }) =>
      expect(one("aws_launch_template").block_device_mappings.at(-1)).toMatchObject({
        device_name: "/dev/xvdb",
        ebs: { volume_size: 100 },
      }),
  ],
  [
    "W12",
    {},
    ({ one }) => {
      expect(one("aws_eks_addon.vpc-cni").depends_on.join()).toContain("AmazonEKS_CNI_Policy");
      expect(one("aws_eks_node_group").depends_on).toContain("aws_eks_addon.vpc-cni");
    },
  ],
  ["W12", IPV6, ({ text }) => expect(text("aws_iam_role_policy.addon-vpc-cni")).toContain("ec2:AssignIpv6Addresses")],
  [
    "W16",
    { karpenter: { nodePools: { cheap: { capacity: ["spot"] } } } },
    ({ cluster, all }) => {
      expect(cluster.serviceLinkedRoles).toContainEqual({
        name: "AWSServiceRoleForEC2Spot",
        service: "spot.amazonaws.com",
      });
      expect(all("aws_iam_service_linked_role")).toEqual([]);
    },
  ],
  [
    "D01",
    {},
    ({ one }) =>
      expect(one("aws_eks_node_group").depends_on).toEqual(
        expect.arrayContaining([
          "aws_eks_addon.vpc-cni",
          "aws_eks_addon.kube-proxy",
          "aws_eks_addon.eks-pod-identity-agent",
        ]),
      ),
  ],
  [
    "D02",
    {},
    ({ one }) => {
      for (const name of ["coredns", "aws-ebs-csi-driver"])
        expect(one(`aws_eks_addon.${name}`).depends_on.join()).toContain("aws_eks_node_group.general");
    },
  ],
  [
    "D06",
    {},
    ({ all, one }) => {
      expect(one("aws_eks_cluster").bootstrap_self_managed_addons).toBe(false);
      expect(
        new Set(
          all("aws_eks_addon").flatMap((each) => [each.resolve_conflicts_on_create, each.resolve_conflicts_on_update]),
        ),
      ).toEqual(new Set(["OVERWRITE"]));
    },
  ],
  [
    "D07",
    {},
    ({ one }) =>
      expect(one("kubernetes_storage_class").metadata.annotations).toEqual({
        "storageclass.kubernetes.io/is-default-class": "true",
        "slipway/cluster": "hello",
      }),
  ],
  [
    "I01",
    {},
    ({ one, text }) => {
      expect(one("aws_eks_addon.aws-ebs-csi-driver").pod_identity_association).toEqual([
        { role_arn: "aws_iam_role.addon-aws-ebs-csi-driver.arn", service_account: "ebs-csi-controller-sa" },
      ]);
      expect(text("aws_iam_role_policy_attachment.addon-aws-ebs")).toContain("AmazonEBSCSIDriverPolicy");
    },
  ],
  [
    "I02",
    { serviceAccounts: { "shop/api": {} } },
    ({ all, text }) => {
      expect(all("aws_eks_addon.eks-pod-identity-agent")).toHaveLength(1);
      expect(text("aws_iam_role.sa-shop_api")).toMatch(/pods\.eks\.amazonaws\.com.*sts:AssumeRole.*sts:TagSession/);
    },
  ],
  [
    "I05",
    { serviceAccounts: { "prod/app": { identity: "irsa" } } },
    ({ all, one, text }) => {
      expect(all("aws_iam_openid_connect_provider")).toHaveLength(1);
      expect(text("aws_iam_role.sa-prod_app")).toContain("system:serviceaccount:prod:app");
      expect(one("kubernetes_service_account").metadata).toMatchObject({
        namespace: "prod",
        name: "app",
        annotations: { "eks.amazonaws.com/role-arn": expect.stringContaining("sa-prod_app") },
      });
    },
  ],
  [
    "L01",
    {},
    ({ all }) => {
      expect(all("aws_subnet.public").map(({ tags }) => tags["kubernetes.io/role/elb"])).toEqual(["1", "1", "1"]);
      expect(all("aws_subnet.private").map(({ tags }) => tags["kubernetes.io/role/internal-elb"])).toEqual([
        "1",
        "1",
        "1",
      ]);
    },
  ],
  [
    "L02",
    CONTROLLER,
    ({ text }) =>
      expect(text("helm_release.aws-load-balancer-controller")).toMatch(/"region":"us-west-2","vpcId":"[^"]*vpc_id"/),
  ],
  [
    "L03",
    { ...plane({ allowedCidrs: ["10.9.0.0/16"] }), ...group({ ssh: { keyName: "mine", from: ["10.9.0.0/16"] } }) },
    ({ all, text }) => {
      expect(all("aws_security_group")).toHaveLength(2);
      expect(text("aws_security_group")).not.toContain("kubernetes.io/cluster");
    },
  ],
  [
    "L04",
    CONTROLLER,
    ({ all, text }) => {
      expect(all("helm_release").map(({ name }) => name)).toEqual([
        "aws-load-balancer-controller-crds",
        "aws-load-balancer-controller",
      ]);
      expect(all("helm_release")[1]).toMatchObject({ version: "3.5.0", skip_crds: true });
      expect(text("aws_iam_role_policy.load-balancer-controller")).toContain("elasticloadbalancing:CreateLoadBalancer");
    },
  ],
  ["U03", { version: "1.37" }, ({ one }) => expect(one("aws_eks_node_group").version).toBe("1.37")],
  ["U07", {}, ({ one }) => expect(one("aws_eks_cluster").upgrade_policy).toEqual({ support_type: "EXTENDED" })],
  [
    "S04",
    selfManaged({ dns: { name: "api.example.com", zone: "example.com" } }),
    ({ one }) => expect(one("aws_route53_record.api").alias.name).toBe("aws_lb.public.dns_name"),
  ],
  [
    "S07",
    selfManaged(),
    ({ one }) =>
      expect(one("aws_lb_target_group.internal")).toMatchObject({ target_type: "ip", preserve_client_ip: "false" }),
  ],
];

describe("the output prevents", () => {
  it.each(PREVENTED)("%s", async (_id, settings, verify) => verify(await compiled(settings)));
});

const CATALOGUE = new URL("../../../shared/facts/failures.md", import.meta.url);
/** These four are checked against a live cluster, by the scenarios of upgrades, node changes and teardown. */
const IN_SCENARIOS = ["U02", "U06", "X05", "X06"];

it.skipIf(!existsSync(CATALOGUE))("names every failure in the catalogue that a rule or the output must stop", () => {
  const wanted = [...readFileSync(CATALOGUE, "utf8").matchAll(/^\| ([A-Z]\d\d) \|.*\| \*\*[RCO]\*\*:/gm)].map(
    ([, id]) => id,
  );
  const named = [...IN_SCENARIOS, ...[...REJECTED, ...FOUND_ONLINE, ...PREVENTED].map(([id]) => id)];
  expect(wanted.length).toBeGreaterThan(60);
  expect(wanted.filter((id) => !named.includes(id))).toEqual([]);
});
