import { merge } from "../../util/values.ts";
import type { Cluster, EksCluster, SelfManagedCluster } from "../cluster.ts";
import { type Identity, type IdentityRequest, identityFor } from "../identity.ts";
import { ownStatements } from "../policy-presets.ts";
import { ON_CONTROL_PLANE } from "../self-managed/control-plane.ts";
import { AwsOutput, type Chart } from "../workloads.ts";

type ControllerRequest = IdentityRequest & { settings: { iamOnly?: boolean; policyArns: string[] } };
type ChartFor = (serviceAccount: Record<string, unknown>) => Chart;

export function roleArnOutput({ role }: Identity): string {
  return `${role.key}_role_arn`;
}

/** Adds a chart that calls AWS, with the rights that it needs. */
export function withController<C extends Cluster>(cluster: C, request: ControllerRequest, chartFor: ChartFor): C {
  return (
    cluster.kind === "eks" ? withOwnRole(cluster, request, chartFor) : onControlPlane(cluster, request, chartFor)
  ) as C;
}

/** With `iamOnly`, a GitOps tool installs the chart. */
function withOwnRole(cluster: EksCluster, request: ControllerRequest, chartFor: ChartFor): Cluster {
  const identity = identityFor(cluster.config, cluster.fargateProfiles, request);
  const annotations =
    identity.method === "irsa" ? { "eks.amazonaws.com/role-arn": new AwsOutput(roleArnOutput(identity)) } : undefined;
  const charts = request.settings.iamOnly ? [] : [chartFor({ name: identity.serviceAccount, annotations })];
  return { ...cluster, identities: [...cluster.identities, identity], charts: [...charts, ...cluster.charts] };
}

function onControlPlane(cluster: SelfManagedCluster, request: ControllerRequest, chartFor: ChartFor): Cluster {
  const { controlPlane, config } = cluster;
  const { account, settings, statements = [] } = request;
  const role = {
    ...controlPlane.role,
    policyArns: [...controlPlane.role.policyArns, ...settings.policyArns],
    statements: [...controlPlane.role.statements, ...statements, ...ownStatements(config, settings)],
  };
  // Its ports are the host's, so a host takes one pod, and an update must end one before it starts one.
  const placement = {
    ...ON_CONTROL_PLANE,
    dnsPolicy: "Default",
    updateStrategy: { type: "RollingUpdate", rollingUpdate: { maxSurge: 0, maxUnavailable: 1 } },
    replicaCount: controlPlane.members.length === 1 ? 1 : undefined,
  };
  const chart = chartFor({ name: account.split("/")[1] });
  const charts = [{ ...chart, values: merge(placement, chart.values) }, ...cluster.charts];
  return { ...cluster, controlPlane: { ...controlPlane, role }, charts };
}
