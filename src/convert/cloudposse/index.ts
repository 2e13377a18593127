import { gap } from "../../config/gaps.ts";
import type { ClusterConfig } from "../../config/schema.ts";
import { isRecord } from "../../util/values.ts";
import type { Key } from "../key.ts";
import { osOfImageType } from "../nodes.ts";
import type { Converter } from "../notes.ts";
import {
  type ConvertOptions,
  type Part,
  regionOf,
  regionOfZone,
  serviceCidrOfEks,
  versionOf,
  zoneIn,
} from "../surroundings.ts";
import { accessOf } from "./access.ts";
import { addonsOf } from "./addons.ts";
import { controlPlaneOf } from "./control-plane.ts";
import { featuresOf } from "./features.ts";
import { labelOf } from "./label.ts";
import { reasons } from "./reasons.ts";

/** Inputs that other modules for EKS call something else. */
const TELLTALES =
  /^(oidc_provider_enabled|cluster_log_retention_period|cluster_encryption_config_\w+|access_entry_map|kubernetes_network_ipv6_enabled|map_additional_iam_\w+|auto_mode_compute_config)$/;
/** The module's complete example also makes a VPC and a node group, and many files are for copies of it. */
const EXAMPLE_CIDR = "172.16.0.0/16";

export const cloudPosse: Converter = { tool: "Cloud Posse", recognises, convert, reasons };

function recognises(data: unknown): boolean {
  if (!isRecord(data) || "apiVersion" in data) return false;
  const isLabelled = ["namespace", "stage", "tenant", "context"].some((key) => key in data);
  return Object.keys(data).some((key) => TELLTALES.test(key)) || (isLabelled && "kubernetes_version" in data);
}

function convert([root, second]: [Key, ...Key[]], given: ConvertOptions): ClusterConfig {
  second?.fail("This is a second file of variables", "Merge the files into one, as Terraform would.");
  const zones = root.at("availability_zones");
  const network = networkOf(root, given);
  return {
    ...labelOf(root),
    region: regionOf(root.at("region"), given, regionOfZone(zones.items()[0]?.value)),
    version: versionOf(root.at("kubernetes_version"), given),
    permissionsBoundary: root.at("permissions_boundary").text(),
    network,
    controlPlane: controlPlaneOf(root),
    ...accessOf(root, given),
    nodeGroups: nodeGroupsOf(root, Boolean(network.cidr)),
    addons: addonsOf(root),
    oidcProvider: root.at("oidc_provider_enabled").flag() || undefined,
    storageClasses: false,
    ...featuresOf(root),
  };
}

function networkOf(root: Key, given: ConvertOptions): Part<"network"> {
  const isIpv6 = root.at("kubernetes_network_ipv6_enabled", "private_ipv6_enabled").flag();
  const common = {
    ipFamily: isIpv6 ? "ipv6" : "ipv4",
    serviceCidr: isIpv6 ? undefined : root.at("service_ipv4_cidr").text(),
  } as const;
  const zones = root.at("availability_zones");
  if (root.at("subnet_ids", "vpc_id").present || !zones.present)
    return {
      ...common,
      vpcId: root.at("vpc_id").text(),
      subnets: root.at("subnet_ids").texts() ?? [gap("the subnets' ids")],
    };
  const range = root.at("vpc_cidr_block", "ipv4_primary_cidr_block", "cidr_block");
  zones.remark(
    "default",
    `The module's example makes a VPC with one NAT gateway${range.present ? "" : ` at ${EXAMPLE_CIDR}`}.`,
  );
  const cidr = range.text() ?? EXAMPLE_CIDR;
  return {
    ...common,
    cidr,
    zones: zones.texts()?.map((zone) => zoneIn(given, zone)),
    nat: "single",
    serviceCidr: common.serviceCidr ?? (isIpv6 ? undefined : serviceCidrOfEks(cidr)),
  };
}

function nodeGroupsOf(root: Key, inExampleVpc: boolean): Part<"nodeGroups"> {
  const types = root.at("instance_types", "instance_type");
  if (!types.present || root.at("auto_mode_enabled").on) return {};
  const [min, max] = ["min", "max"].map((end) => root.at(`${end}_size`).number() ?? gap<number>(`the ${end} size`)) as [
    number,
    number,
  ];
  const desired = root.at("desired_size").number();
  if (inExampleVpc) types.remark("default", "The module's example puts its nodes in public subnets.");
  types.remark("default", "Cloud Posse's node group lets every pod use its node's IAM role.");
  const general = {
    instanceTypes: Array.isArray(types.value) ? (types.texts() ?? []) : [types.required()],
    min,
    max,
    desired: desired === min ? undefined : desired,
    capacity: root.at("capacity_type").choice({ ON_DEMAND: "on-demand", SPOT: "spot" }),
    os: osOfImageType(root.at("ami_type")),
    diskSize: root.at("disk_size").number() ?? 20,
    labels: root.at("kubernetes_labels").textMap(),
    subnets: inExampleVpc ? ("public" as const) : undefined,
    podsUseNodeRole: true,
  };
  return { general };
}
