import { formatPath } from "../../config/common.ts";
import type { Problem } from "../../config/finding.ts";
import { minorOf } from "../../facts/versions.ts";
import type { Cluster } from "../../model/cluster.ts";
import { unique } from "../../util/values.ts";
import type { Comparison } from "../../operations/planning/changes.ts";
import type { Loss } from "../../operations/planning/losses.ts";
import { type Foreign, isNamed, whoseIs } from "../../operations/planning/ownership.ts";
import { frozenChange } from "../../operations/platforms/self-managed/frozen.ts";
import type { Situation } from "../../operations/observe/states.ts";

export function refusal(rule: string, key: string, message: string, fix: string): Problem {
  return {
    rule,
    severity: "error",
    path: key
      .split(/[.[\]]+/)
      .filter(Boolean)
      .map((step) => (/^\d+$/.test(step) ? Number(step) : step)),
    message,
    fix,
  };
}

export function refuseLosses(losses: Loss[], allowed?: string[]): Problem[] {
  return losses
    .filter((loss) => !isNamed(loss, allowed))
    .map(({ what, key, names, because = [], keep }) => {
      const cause = because.length > 0 ? ` (${because.join("; ")})` : "";
      const fix = `Undo the change${keep ? `, or ${keep}` : ""}. If you mean it, pass --allow-delete ${names[0]}.`;
      return refusal("guard", key, `This would ${what}${cause}.`, fix);
    });
}

export function refuseForeign(foreign: Foreign[], takeOver?: string[]): Problem[] {
  return foreign
    .filter((each) => !isNamed(each, takeOver))
    .map(({ what, key, marks, names: [name] }) => {
      const whose = whoseIs(marks);
      return refusal(
        "name-taken",
        key,
        `${what} exists, and ${whose ? `belongs to ${whose}` : "Slipway did not make it for this cluster"}.`,
        `Choose another name.${name ? ` If Slipway is to change it, and one day delete it, pass --take-over ${name}.` : ""}`,
      );
    });
}

/** Changes that AWS would refuse half way through, or would accept and ignore. No flag lets these through. */
export function impossibleChanges({ cluster, live, states }: Situation, { appliedCluster }: Comparison): Problem[] {
  const refusals: Problem[] = [];
  const refuse = (key: string, message: string, fix: string): number =>
    refusals.push(refusal("impossible-change", key, message, fix));
  if (live && minorOf(cluster.config.version) < minorOf(live.version)) {
    refuse(
      "version",
      `The cluster runs ${live.version}, and an older version could start a rollback.`,
      `Set version to "${live.version}".`,
    );
  }
  for (const group of cluster.nodeGroups) {
    const stored = [...states.aws.resources.values()].find(
      ({ attributes }) =>
        attributes.node_group_name === group.name ||
        (!group.managed && attributes.desired_capacity !== undefined && attributes.name === group.name),
    );
    const key = formatPath(group.path);
    if (stored && !stored.address.endsWith(`.${group.id}`))
      refuse(
        `${key}.name`,
        `This change needs a new group beside the old one, and two cannot both be ${group.name}.`,
        "Remove `name`, or change it too.",
      );
    else if (stored && minorOf(String(stored.attributes.version)) > minorOf(group.version))
      refuse(
        `${key}.version`,
        `The nodes run ${stored.attributes.version} and cannot go back.`,
        "Pin that version or a later one.",
      );
    else if (
      !stored &&
      live &&
      group.managed &&
      !cluster.lock.imports &&
      minorOf(group.version) < minorOf(live.version)
    )
      refuse(
        `${key}.version`,
        `EKS creates managed groups only at the cluster's version, ${live.version}.`,
        "Remove the pin.",
      );
  }
  const frozen = appliedCluster && states.aws.resources.size > 0 && frozenChange(appliedCluster, cluster);
  if (frozen) refuse(frozen.key, frozen.message, "Change it back, or make a new cluster.");
  if (!live || !appliedCluster || frozen) return refusals;

  const [before, after] = [appliedCluster, cluster].map(({ controlPlane: { secretsKey } }) =>
    typeof secretsKey === "object" ? "Slipway's own key" : secretsKey,
  );
  if (before && after && before !== after)
    refuse(
      "controlPlane.encryption",
      `EKS would go on using ${before}: a cluster's key cannot be changed.`,
      "Change it back.",
    );
  if (appliedCluster.controlPlane.authenticationMode === "API" && cluster.controlPlane.authenticationMode !== "API") {
    refuse(
      "awsAuth",
      "A cluster that uses only access entries can never go back to aws-auth.",
      "List those principals in `access`.",
    );
  }
  if (appliedCluster.config.autoMode && cluster.config.autoMode === undefined) {
    refuse(
      "autoMode",
      "Without this key Auto Mode would stay on, and lose its permissions.",
      "Put it back, or write `autoMode: false` to turn it off.",
    );
  }
  const zonesOf = ({ network }: Cluster): string =>
    unique(network.controlPlaneSubnets.map(({ zone }) => zone?.name))
      .sort()
      .join(", ");
  if (zonesOf(appliedCluster) !== zonesOf(cluster) || appliedCluster.network.vpcId !== cluster.network.vpcId) {
    const key = cluster.config.controlPlane.subnets ? "controlPlane.subnets" : "network";
    refuse(
      key,
      `The control plane cannot leave its VPC or its zones (${zonesOf(appliedCluster)}).`,
      "Keep a subnet in each of those zones, and in no other. Nodes may use any zone.",
    );
  }
  return refusals;
}
