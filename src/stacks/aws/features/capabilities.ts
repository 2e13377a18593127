import { switchedOn } from "../../../config/common.ts";
import { capabilitySettings } from "../../../config/features/capabilities.ts";
import type { EksConfig } from "../../../config/schema.ts";
import { roleFor } from "../../../model/iam.ts";
import type { Arguments } from "../../../terraform/resources.generated.ts";
import type { EksContext } from "../control-plane.ts";
import { iamRole, trustService } from "../iam.ts";

type ArgoCd = NonNullable<NonNullable<EksConfig["capabilities"]>["argocd"]>;
const FILE = "capabilities";

export function capabilities({ stack, cluster, eks }: EksContext): void {
  const { argocd, ack, kro } = cluster.config.capabilities ?? {};
  for (const [name, choice] of Object.entries({ argocd, ack, kro })) {
    const settings = switchedOn(choice, capabilitySettings);
    if (!settings) continue;
    const subject = { label: `capability ${name}`, path: ["capabilities", name] };
    const { role: existingArn, policyArns, policy } = settings;
    const own = roleFor(cluster.config, `capability-${name}`, {
      ...subject,
      existingArn,
      policyArns,
      statements: [policy?.Statement ?? []].flat(),
    });
    const role = iamRole(
      stack,
      cluster,
      FILE,
      own,
      trustService("capabilities.eks", ["sts:AssumeRole", "sts:TagSession"]),
    );
    stack.scope(FILE, subject).resource("aws_eks_capability", name, {
      cluster_name: eks.name,
      capability_name: name,
      type: name.toUpperCase(),
      role_arn: role.arn,
      delete_propagation_policy: "RETAIN",
      configuration: name === "argocd" && argocd ? argoCdConfiguration(argocd) : undefined,
      depends_on: role.policies,
    });
  }
}

function argoCdConfiguration({
  namespace,
  identityCenter,
  identityCenterRegion,
  admins,
  editors,
  viewers,
}: ArgoCd): Arguments["aws_eks_capability"]["configuration"] {
  const rbac_role_mapping = Object.entries({ ADMIN: admins, EDITOR: editors, VIEWER: viewers })
    .filter(([, people]) => people.length > 0)
    .map(([role, people]) => ({
      role,
      identity: people.map((each) =>
        "user" in each ? { type: "SSO_USER", id: each.user } : { type: "SSO_GROUP", id: each.group },
      ),
    }));
  return [
    {
      argo_cd: [
        {
          namespace,
          aws_idc: [{ idc_instance_arn: identityCenter, idc_region: identityCenterRegion }],
          rbac_role_mapping,
        },
      ],
    },
  ];
}
