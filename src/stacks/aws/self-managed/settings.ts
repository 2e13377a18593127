import type { Architecture } from "../../../facts/instance-types.ts";
import { dnsSuffixOf } from "../../../facts/regions.ts";
import { API_PORT } from "../../../facts/self-managed.ts";
import { ETCD, KUBERNETES_RELEASES } from "../../../facts/self-managed-releases.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { GROUP_LABEL, type NodeGroup } from "../../../model/nodes.ts";
import { releaseOf } from "../../../model/self-managed/control-plane.ts";
import { type Text, text } from "../../../terraform/expression.ts";
import { merge } from "../../../util/values.ts";

/** What a machine finds in /etc/slipway/settings.json: names, addresses and versions, and no secret. */
export interface Settings extends Record<string, unknown> {
  role: "control-plane" | "worker";
}

/** What AWS decides about the control plane. */
export interface Wiring {
  bucket: Text;
  /** The internal load balancer's name. */
  endpoint: Text;
  /** Every name that the API has. */
  names: Text[];
  /** Each member's address. */
  members: Record<string, Text>;
}

const KUBEADM = "kubeadm.k8s.io/v1beta4";
const ETCD_PKI = "/etc/kubernetes/pki/etcd";
/** Without a reserve, pods can starve the kubelet of memory. */
const KUBELET = { kubeReserved: { cpu: "80m", memory: "512Mi" }, serializeImagePulls: false };

function flags(values: Record<string, string | string[] | undefined>): { name: string; value: string }[] {
  return Object.entries(values).flatMap(([name, given = []]) => [given].flat().map((value) => ({ name, value })));
}

function common(cluster: SelfManagedCluster, bucket: Text, minor: string, arch: Architecture): Record<string, unknown> {
  const release = releaseOf(cluster, minor) ?? minor;
  const ecr = {
    name: "ecr-credentials.sh",
    apiVersion: "credentialprovider.kubelet.k8s.io/v1",
    matchImages: [`*.dkr.ecr.*.${dnsSuffixOf(cluster.region)}`],
    defaultCacheDuration: "6h",
  };
  return {
    region: cluster.region,
    bucket,
    release,
    arch,
    checksums: KUBERNETES_RELEASES[release]?.[arch],
    credentialProviders: { apiVersion: "kubelet.config.k8s.io/v1", kind: "CredentialProviderConfig", providers: [ecr] },
  };
}

export function workerSettings(cluster: SelfManagedCluster, group: NodeGroup, bucket: Text): Settings {
  // The key in the config, which a group's temporary copy shares.
  const labels = Object.entries({ ...group.labels, [GROUP_LABEL]: group.path.at(-1) }).map((label) => label.join("="));
  const nodeRegistration = {
    taints: group.taints,
    kubeletExtraArgs: flags({ "cloud-provider": "external", "node-labels": labels.join() }),
  };
  return {
    role: "worker",
    ...common(cluster, bucket, group.version, group.instanceTypes[0].arch),
    instanceStore: group.instanceStore,
    kubelet: merge({ ...KUBELET, maxPods: group.maxPods }, group.kubelet),
    // A failed attempt should end soon, since the next one reads a newer token.
    kubeadm: [{ apiVersion: KUBEADM, kind: "JoinConfiguration", nodeRegistration, timeouts: { discovery: "30s" } }],
  };
}

export function memberSettings(
  cluster: SelfManagedCluster,
  wiring: Wiring,
  member: string,
  volumes: Record<string, Text>,
): Settings {
  const { bucket, endpoint, members } = wiring;
  const { arch } = cluster.controlPlane.instanceType;
  const init = {
    apiVersion: KUBEADM,
    kind: "InitConfiguration",
    // kubeadm insists on making a token here. Nobody uses it.
    bootstrapTokens: [{ ttl: "1s" }],
    localAPIEndpoint: { advertiseAddress: members[member], bindPort: API_PORT },
    nodeRegistration: { kubeletExtraArgs: flags({ "cloud-provider": "external" }) },
  };
  const proxy = { apiVersion: "kubeproxy.config.k8s.io/v1alpha1", kind: "KubeProxyConfiguration", mode: "nftables" };
  return {
    role: "control-plane",
    ...common(cluster, bucket, cluster.controlPlane.version, arch),
    etcd: { version: ETCD.version, sha256: ETCD.sha256[arch] },
    endpoint,
    member,
    members,
    volumes,
    kubelet: KUBELET,
    kubeadm: [init, clusterConfiguration(cluster, wiring), merge(proxy, cluster.controlPlane.kubeProxy)],
  };
}

function clusterConfiguration(cluster: SelfManagedCluster, { endpoint, names }: Wiring): object {
  const { version, oidc, apiServerFlags } = cluster.controlPlane;
  const signIn = oidc && {
    "oidc-issuer-url": oidc.issuerUrl,
    "oidc-client-id": oidc.clientId,
    "oidc-username-claim": oidc.usernameClaim,
    // Without prefixes, the provider could hand out names like system:masters.
    "oidc-username-prefix": oidc.usernamePrefix ?? "oidc:",
    "oidc-required-claim": Object.entries(oidc.requiredClaims).map((claim) => claim.join("=")),
    "oidc-groups-claim": oidc.groupsClaim,
    "oidc-groups-prefix": oidc.groupsPrefix ?? "oidc:",
  };
  return {
    apiVersion: KUBEADM,
    kind: "ClusterConfiguration",
    kubernetesVersion: `v${releaseOf(cluster, version)}`,
    controlPlaneEndpoint: text`${endpoint}:${String(API_PORT)}`,
    encryptionAlgorithm: "ECDSA-P256",
    networking: { podSubnet: cluster.controlPlane.podCidr, serviceSubnet: cluster.network.serviceCidr },
    // To kubeadm it is external, so that none of its commands can touch a member or its data.
    etcd: {
      external: {
        endpoints: ["https://127.0.0.1:2379"],
        caFile: `${ETCD_PKI}/ca.crt`,
        certFile: `${ETCD_PKI}/member.crt`,
        keyFile: `${ETCD_PKI}/member.key`,
      },
    },
    apiServer: {
      certSANs: names,
      extraArgs: flags({
        "encryption-provider-config": "/etc/kubernetes/pki/encryption.json",
        "etcd-servers-overrides": "/events#https://127.0.0.1:2381",
        "service-node-port-range": `${cluster.controlPlane.nodePortRange.from}-${cluster.controlPlane.nodePortRange.to}`,
        profiling: "false",
        ...signIn,
        ...apiServerFlags,
      }),
    },
    controllerManager: { extraArgs: flags({ "cloud-provider": "external" }) },
  };
}
