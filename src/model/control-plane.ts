import { DEFAULT_KEY, type IngressRule, type KeySettings } from "../config/control-plane.ts";
import type { Config, EksConfig } from "../config/schema.ts";
import { managedPolicy, type Role, roleFor } from "./iam.ts";
import { type Inputs, versionsOf } from "./inputs.ts";

export interface EksControlPlane extends Omit<EksConfig["controlPlane"], "role"> {
  version: string;
  role: Role;
  /** An existing key's ARN, or the settings for ours. */
  secretsKey?: string | KeySettings;
  authenticationMode: "API" | "API_AND_CONFIG_MAP";
}

export const CONTROL_PLANE_ROLE_SUBJECT = { label: "control plane role", path: ["controlPlane", "role"] };

/** Every rule for the private endpoint, whichever key it was written under. */
export function apiIngress({ allowedCidrs, allowedSecurityGroups, ingress }: Config["controlPlane"]): IngressRule[] {
  const toApi = (from: string): IngressRule => ({ from, protocol: "tcp", port: 443 });
  return [...allowedCidrs.map(toApi), ...allowedSecurityGroups.map(toApi), ...ingress];
}

export function resolveControlPlane(inputs: Inputs<EksConfig>): EksControlPlane {
  const { config } = inputs;
  const { role, encryption } = config.controlPlane;
  return {
    ...config.controlPlane,
    version: versionsOf(inputs).controlPlane,
    role: roleFor(config, "cluster", {
      ...CONTROL_PLANE_ROLE_SUBJECT,
      existingArn: role,
      policyArns: [managedPolicy(config, "AmazonEKSClusterPolicy")],
    }),
    secretsKey: encryption === true ? DEFAULT_KEY : encryption || undefined,
    authenticationMode: config.awsAuth ? "API_AND_CONFIG_MAP" : "API",
    ingress: apiIngress(config.controlPlane),
  };
}
