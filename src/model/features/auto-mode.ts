import type { Manifest } from "../../config/attachments.ts";
import { switchedOn } from "../../config/common.ts";
import { autoModeSettings } from "../../config/features/auto-mode.ts";
import type { Config } from "../../config/schema.ts";
import { hasMachines } from "../addons.ts";
import type { EksCluster } from "../cluster.ts";
import { managedPolicy, type Role, roleFor } from "../iam.ts";
import { defaultNodeSubnets } from "../nodes.ts";
import { type StorageClass, storageClassesOf } from "../storage.ts";
import { AwsOutput } from "../workloads.ts";
import { withClusterPolicies } from "./amend.ts";
import { nodePool } from "./node-pools.ts";

export const AUTO_MODE = { label: "Auto Mode", path: ["autoMode"] };
const GROUP = "eks.amazonaws.com";
const CLUSTER_POLICIES = [
  "AmazonEKSComputePolicy",
  "AmazonEKSBlockStoragePolicy",
  "AmazonEKSLoadBalancingPolicy",
  "AmazonEKSNetworkingPolicy",
];
const NODE_POLICIES = ["AmazonEKSWorkerNodeMinimalPolicy", "AmazonEC2ContainerRegistryPullOnly"];

export function autoModeOf(config: Config): ReturnType<typeof autoModeSettings.parse> | undefined {
  return switchedOn(config.autoMode, autoModeSettings);
}

export function autoNodeRole(config: Config): Role {
  const policyArns = [...NODE_POLICIES.map((name) => managedPolicy(config, name)), ...config.nodes.policyArns];
  return roleFor(config, "auto-nodes", { ...AUTO_MODE, existingArn: autoModeOf(config)?.nodeRole, policyArns });
}

export function autoMode(cluster: EksCluster): EksCluster {
  const { config, network } = cluster;
  const settings = autoModeOf(config);
  if (!settings) return cluster;
  // The built-in pools start nodes in the control plane's subnets, and ours hold eleven addresses each.
  const zones = network.controlPlaneSubnets.map(({ zone }) => zone?.key);
  const controlPlaneSubnets = network.owned
    ? defaultNodeSubnets(network).filter(({ zone }) => zones.includes(zone?.key))
    : network.controlPlaneSubnets;
  // Auto Mode's nodes have networking, DNS and storage built in. Other nodes still need the add-ons, and Fargate CoreDNS.
  const addons = hasMachines(config)
    ? cluster.addons
    : cluster.addons.filter(({ name }) => config.addons[name] || name === "coredns");

  const ownClass = settings.builtInPools.length === 0;
  const classRef = { group: GROUP, kind: "NodeClass", name: ownClass ? "slipway" : "default" };
  const pools = Object.entries(settings.nodePools).map(([name, pool]) =>
    nodePool(name, [...AUTO_MODE.path, "nodePools", name], pool, classRef),
  );
  const manifests = [
    ...(ownClass ? [nodeClass(cluster)] : []),
    ...pools,
    ...ingressClass(config.loadBalancerController ? "auto-alb" : "alb"),
  ];
  return {
    ...withClusterPolicies(
      cluster,
      CLUSTER_POLICIES.map((name) => managedPolicy(config, name)),
    ),
    network: { ...network, controlPlaneSubnets },
    addons,
    identities: cluster.identities.filter(({ addon }) => !addon || addons.some(({ name }) => name === addon)),
    storageClasses: storageClasses(cluster),
    bundles: [{ ...AUTO_MODE, name: "auto-mode", manifests }, ...cluster.bundles],
  };
}

/** Each kind of node mounts only its own driver's volumes, so beside node groups Auto Mode has classes of its own. */
function storageClasses({ config, storageClasses: forGroups }: EksCluster): StorageClass[] {
  const own = storageClassesOf(config, "ebs.csi.eks.amazonaws.com").map((each) => ({
    ...each,
    onlyOn: { [`${GROUP}/compute-type`]: ["auto"] },
  }));
  if (!hasMachines(config)) return own;
  return [
    ...forGroups,
    ...own.map((each) => ({
      ...each,
      name: `auto-${each.name}`,
      label: `storage class auto-${each.name}`,
      default: false,
    })),
  ];
}

/** EKS makes the `default` class only together with a built-in pool. */
function nodeClass({ config }: EksCluster): Manifest {
  const spec = {
    role: autoNodeRole(config).name,
    subnetSelectorTerms: new AwsOutput("node_subnet_selectors"),
    securityGroupSelectorTerms: [{ id: new AwsOutput("node_security_group_id") }],
  };
  return {
    path: AUTO_MODE.path,
    object: { apiVersion: `${GROUP}/v1`, kind: "NodeClass", metadata: { name: "slipway" }, spec },
  };
}

function ingressClass(name: string): Manifest[] {
  const parameters = { apiGroup: GROUP, kind: "IngressClassParams", name };
  return [
    { apiVersion: `${GROUP}/v1`, kind: parameters.kind, metadata: { name }, spec: { scheme: "internal" } },
    {
      apiVersion: "networking.k8s.io/v1",
      kind: "IngressClass",
      metadata: { name },
      spec: { controller: `${GROUP}/alb`, parameters },
    },
  ].map((object) => ({ path: AUTO_MODE.path, object }));
}
