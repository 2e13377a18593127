import type { Architecture } from "./instance-types.ts";

/** What is where in a self-managed cluster's bucket. The scripts in assets/self-managed use the same names. */
export const BUCKET_KEYS = {
  /** The certificate authorities and the keys, by file name. Whoever reads it is root. */
  pki: "pki/bundle.json",
  /** The CA's certificate, in the form of a Terraform state, which the kubernetes stack can read with no provider. */
  published: "public/cluster.tfstate",
  addons: "addons/manifest.json",
  order: "orders/order.json",
  restore: "orders/restore.json",
  reports: "reports/",
  backups: "backups/",
};

/**
 * The newest version of the messages below. Raise it when an older machine or CLI would misread one. The scripts in
 * assets/self-managed must then report it, and a change to them replaces every running control-plane machine.
 */
export const PROTOCOL = 1;

export interface MachineMessage {
  /** Absent means 1, which is how the scripts write it. In a report, it is the newest that the machine understands. */
  protocol?: number;
}

/** Asks every control-plane machine for a fresh report, and one of them for a snapshot. */
export interface MachineCommand extends MachineMessage {
  id: string;
  snapshot?: { key: string; member: string };
}

/** Has every machine leave its data behind and start from a snapshot. */
export interface Restore extends MachineMessage {
  generation: string;
  key: string;
  /** The etcd revision to go on from, which is above any that a client has seen. */
  revision: number;
}

/** What a control-plane machine last said about itself. */
export interface MachineReport extends MachineMessage {
  /** The id of the last order that it saw. */
  order: string;
  instance: string;
  /** The restore that its data descends from, or `first`. */
  generation: string;
  /** The last snapshot that it took on order. */
  snapshot: string;
  /** Empty when both its etcd members have quorum and its API server is ready. */
  problem: string;
}

export const ADMIN_GROUP = "kubeadm:cluster-admins";
export const API_PORT = 443;
/** Client and peer ports of the main etcd, and then of the events etcd. */
export const ETCD_PORTS = { from: 2379, to: 2382 };
export const CONTROL_PLANE_ROLE = "node-role.kubernetes.io/control-plane";
/** On the control plane's Auto Scaling groups: the cluster's name, the member's, and the Kubernetes minor. */
export const MEMBER_TAGS = { cluster: "slipway:control-plane", member: "slipway:member", version: "slipway:version" };

/** Debian's images, by the names that they have in the lock file. */
export const DEBIAN_IMAGES: Record<Architecture, { type: string; parameter: string }> = {
  amd64: { type: "DEBIAN_13_x86_64", parameter: "/aws/service/debian/release/13/latest/amd64" },
  arm64: { type: "DEBIAN_13_ARM_64", parameter: "/aws/service/debian/release/13/latest/arm64" },
};

export const CONTAINER_IMAGES = {
  flannel: "ghcr.io/flannel-io/flannel:v0.28.9",
  flannelPlugin: "ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3",
  ebsDriver: "registry.k8s.io/provider-aws/aws-ebs-csi-driver:v1.58.0",
  provisioner: "registry.k8s.io/sig-storage/csi-provisioner:v6.2.0",
  attacher: "registry.k8s.io/sig-storage/csi-attacher:v4.11.0",
  resizer: "registry.k8s.io/sig-storage/csi-resizer:v2.1.0",
  registrar: "registry.k8s.io/sig-storage/csi-node-driver-registrar:v2.16.0",
};

/** By Kubernetes minor. */
export const CLOUD_CONTROLLERS: Record<string, string> = {
  "1.34": "registry.k8s.io/provider-aws/cloud-controller-manager:v1.34.0",
  "1.35": "registry.k8s.io/provider-aws/cloud-controller-manager:v1.35.0",
  "1.36": "registry.k8s.io/provider-aws/cloud-controller-manager:v1.36.1",
};
