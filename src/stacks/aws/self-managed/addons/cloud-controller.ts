import { CLOUD_CONTROLLERS } from "../../../../facts/self-managed.ts";
import type { SelfManagedCluster } from "../../../../model/cluster.ts";
import { ON_CONTROL_PLANE } from "../../../../model/self-managed/control-plane.ts";
import { account, daemonSet, fromField, type KubernetesObject, may, READ, requests } from "./objects.ts";

const NAME = "aws-cloud-controller-manager";

/** It admits new nodes, deletes those whose instance is gone, and gives Services their load balancers. */
export function cloudController({ name, region, controlPlane }: SelfManagedCluster): KubernetesObject[] {
  return [
    ...account(NAME, [
      may("", "nodes", `${READ} patch update delete`),
      may("", "nodes/status services services/status", `${READ} patch update`),
      may("", "events", "create patch update"),
      may("coordination.k8s.io", "leases", `${READ} create update`),
      { ...may("", "configmaps", READ), resourceNames: ["extension-apiserver-authentication"] },
    ]),
    daemonSet(NAME, {
      ...ON_CONTROL_PLANE,
      // No node is usable until it has run, its own included.
      tolerations: [{ operator: "Exists" }],
      containers: [
        {
          name: "controller",
          image: CLOUD_CONTROLLERS[controlPlane.version],
          args: [
            "--cloud-provider=aws",
            `--cluster-name=${name}`,
            "--configure-cloud-routes=false",
            "--bind-address=127.0.0.1",
          ],
          // The API's Service works only after kube-proxy does.
          env: [fromField("KUBERNETES_SERVICE_HOST", "status.hostIP"), { name: "AWS_REGION", value: region }],
          resources: requests("100m", "100Mi"),
        },
      ],
    }),
  ];
}
