import type { Cluster, EksCluster } from "../../../model/cluster.ts";
import { eksRule, error, rule, warning } from "../../rule.ts";

const OWNERS = {
  zones: "external-dns",
  buckets: "aws-mountpoint-s3-csi-driver",
  readOnlyBuckets: "aws-mountpoint-s3-csi-driver",
} as const;

export const addonScope = eksRule(
  "addon-scope",
  "external-dns and the S3 driver are told what they may reach.",
  function* ({ addons, identities, network }: EksCluster) {
    for (const addon of addons) {
      const { name, path } = addon;
      for (const [key, owner] of Object.entries(OWNERS)) {
        if (addon[key as keyof typeof OWNERS] && name !== owner)
          yield error([...path, key], `${key} is a setting of ${owner}.`, "Remove it.");
      }
      const role = identities.find((identity) => identity.addon === name)?.role;
      const key = Object.entries(OWNERS).find(([, owner]) => owner === name)?.[0];
      if (key && role && !role.existingArn && role.statements.length + role.policyArns.length === 0)
        yield error(path, `${name} would have a role that allows nothing.`, `Give it \`${key}\`.`);
      if (name === "external-dns" && network.nat === "none")
        yield warning(
          path,
          "Slipway makes no VPC endpoint for Route 53, so external-dns cannot reach it.",
          "Use NAT, or add a cross-region endpoint yourself.",
        );
    }
  },
);

export const capabilities = rule(
  "capability",
  "Somebody can use Argo CD, and ACK's role allows something.",
  function* ({ config }: Cluster) {
    const { argocd, ack } = config.capabilities ?? {};
    if (argocd?.admins.length === 0)
      yield warning(["capabilities", "argocd"], "Nobody is admin in Argo CD.", "List a user or a group in `admins`.");
    if (argocd && !/^arn:[\w-]+:sso:::instance\//.test(argocd.identityCenter)) {
      yield error(
        ["capabilities", "argocd", "identityCenter"],
        "This is not an Identity Center instance.",
        "It looks like arn:aws:sso:::instance/ssoins-0123456789abcdef.",
      );
    }
    if (ack === true || (ack && !ack.role && !ack.policy && ack.policyArns.length === 0)) {
      yield warning(
        ["capabilities", "ack"],
        "ACK's role would allow nothing, so it could create nothing.",
        "Give it `policyArns` or `policy`.",
      );
    }
  },
);

export const signIn = rule(
  "oidc-sign-in",
  "People who sign in through OIDC cannot pose as the system.",
  function* ({ controlPlane: { oidc } }: Cluster) {
    for (const key of ["usernamePrefix", "groupsPrefix"] as const) {
      if (oidc?.[key]?.includes("system:"))
        yield error(["controlPlane", "oidc", key], "A prefix may not hold `system:`.", "Use one such as `oidc:`.");
    }
  },
);
