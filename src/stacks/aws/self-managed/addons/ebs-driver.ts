import { CONTAINER_IMAGES } from "../../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../../model/cluster.ts";
import { ON_CONTROL_PLANE } from "../../../../model/self-managed/control-plane.ts";
import { account, daemonSet, fromField, hostFolder, type KubernetesObject, may, READ, requests } from "./objects.ts";

const DRIVER = "ebs.csi.aws.com";
const STORAGE = "storage.k8s.io";
const SOCKET = "/csi/csi.sock";
const PLUGIN_FOLDER = `/var/lib/kubelet/plugins/${DRIVER}`;

function container(name: keyof typeof CONTAINER_IMAGES, args: string[], mounts: object[] = []): object {
  return {
    name: name.toLowerCase(),
    image: CONTAINER_IMAGES[name],
    args,
    resources: requests("10m", "40Mi"),
    volumeMounts: [{ name: "socket", mountPath: "/csi" }, ...mounts],
  };
}

/** The driver's own chart cannot put its controller on the host's network, where the instance role is. */
export function ebsDriver(cluster: SelfManagedCluster): KubernetesObject[] {
  const spec = { attachRequired: true, podInfoOnMount: false, fsGroupPolicy: "File" };
  return [
    { apiVersion: `${STORAGE}/v1`, kind: "CSIDriver", metadata: { name: DRIVER }, spec },
    ...controller(cluster),
    ...node(),
  ];
}

function controller({ name, region }: SelfManagedCluster): KubernetesObject[] {
  const sidecar = [`--csi-address=${SOCKET}`, "--leader-election", "--timeout=60s"];
  return [
    ...account("ebs-csi-controller", [
      may("", "persistentvolumes", `${READ} create patch delete`),
      may("", "persistentvolumeclaims persistentvolumeclaims/status", `${READ} update patch`),
      may("", "nodes pods", READ),
      may("", "events", "list watch create update patch"),
      may(STORAGE, "storageclasses csinodes volumeattributesclasses", READ),
      may("snapshot.storage.k8s.io", "volumesnapshots volumesnapshotcontents", `${READ} update`),
      may(STORAGE, "volumeattachments volumeattachments/status", `${READ} patch`),
      may("coordination.k8s.io", "leases", `${READ} create update`),
    ]),
    daemonSet("ebs-csi-controller", {
      ...ON_CONTROL_PLANE,
      containers: [
        {
          ...container("ebsDriver", ["controller", `--endpoint=unix://${SOCKET}`, `--k8s-tag-cluster-id=${name}`]),
          env: [{ name: "AWS_REGION", value: region }],
        },
        container("provisioner", [...sidecar, "--extra-create-metadata", "--default-fstype=ext4"]),
        container("attacher", sidecar),
        container("resizer", [...sidecar, "--handle-volume-inuse-error=false"]),
      ],
      volumes: [{ name: "socket", emptyDir: {} }],
    }),
  ];
}

function node(): KubernetesObject[] {
  const driver = container(
    "ebsDriver",
    ["node", `--endpoint=unix://${SOCKET}`, "--metadata-sources=kubernetes"],
    [
      { name: "kubelet", mountPath: "/var/lib/kubelet", mountPropagation: "Bidirectional" },
      { name: "devices", mountPath: "/dev" },
    ],
  );
  return [
    ...account("ebs-csi-node", [may("", "nodes", READ), may(STORAGE, "volumeattachments csinodes", READ)]),
    daemonSet("ebs-csi-node", {
      tolerations: [{ operator: "Exists" }],
      securityContext: { runAsUser: 0, runAsGroup: 0 },
      containers: [
        { ...driver, env: [fromField("CSI_NODE_NAME", "spec.nodeName")], securityContext: { privileged: true } },
        container(
          "registrar",
          [`--csi-address=${SOCKET}`, `--kubelet-registration-path=${PLUGIN_FOLDER}/csi.sock`],
          [{ name: "registry", mountPath: "/registration" }],
        ),
      ],
      volumes: [
        hostFolder("socket", PLUGIN_FOLDER),
        hostFolder("kubelet", "/var/lib/kubelet"),
        hostFolder("registry", "/var/lib/kubelet/plugins_registry"),
        hostFolder("devices", "/dev"),
      ],
    }),
  ];
}
