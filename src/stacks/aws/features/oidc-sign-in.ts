import { nonEmpty } from "../../../util/values.ts";
import type { EksContext } from "../control-plane.ts";

export function oidcSignIn({ stack, cluster, eks }: EksContext): void {
  const { oidc } = cluster.controlPlane;
  if (!oidc) return;
  stack
    .scope("access", { label: "OIDC sign-in", path: ["controlPlane", "oidc"] })
    .resource("aws_eks_identity_provider_config", "main", {
      cluster_name: eks.name,
      oidc: {
        identity_provider_config_name: "slipway",
        issuer_url: oidc.issuerUrl,
        client_id: oidc.clientId,
        username_claim: oidc.usernameClaim,
        username_prefix: oidc.usernamePrefix,
        groups_claim: oidc.groupsClaim,
        groups_prefix: oidc.groupsPrefix,
        required_claims: nonEmpty(oidc.requiredClaims),
      },
      // This is an update of the cluster, during which EKS refuses to create node groups and add-ons.
      depends_on: [...stack.resources.keys()]
        .filter((address) => /^aws_eks_(addon|node_group|fargate_profile)\./.test(address))
        .map((address) => ({ address })),
    });
}
