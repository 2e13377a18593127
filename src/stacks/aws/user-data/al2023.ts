import { stringify } from "yaml";
import type { NodeGroup } from "../../../model/nodes.ts";
import { serialize, type Text } from "../../../terraform/expression.ts";
import { nonEmpty } from "../../../util/values.ts";
import { type Join, kubeletFlags } from "./join.ts";
import { mimePart, multipart, userParts } from "./mime.ts";

export function al2023(group: NodeGroup, join: Join | undefined): Text | undefined {
  const config = nonEmpty({ ...(group.maxPods && { maxPods: group.maxPods }), ...group.kubelet });
  const spec = {
    ...(join && {
      cluster: {
        name: join.name,
        apiServerEndpoint: join.endpoint,
        certificateAuthority: join.certificateAuthority,
        cidr: join.serviceCidr,
      },
    }),
    ...((config || join) && { kubelet: { config, flags: join && kubeletFlags(group) } }),
    ...group.bootSettings,
  };
  // nodeadm reads YAML 1.1, where a bare `on` or `1:30` is not a string.
  const nodeConfig = serialize({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec }, (data) =>
    stringify(data, { version: "1.1", lineWidth: 0 }),
  );
  const parts = [
    ...(nonEmpty(spec) ? [mimePart("application/node.eks.aws", nodeConfig)] : []),
    ...userParts(group.userData),
  ];
  return parts.length > 0 ? multipart(parts) : undefined;
}
