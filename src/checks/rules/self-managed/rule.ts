import type { Cluster, SelfManagedCluster } from "../../../model/cluster.ts";
import type { OwnControlPlane } from "../../../model/self-managed/control-plane.ts";
import { type Rule, type RuleFinding, rule } from "../../rule.ts";

/** A rule that says nothing about EKS. */
export function ownRule(
  name: string,
  about: string,
  find: (cluster: SelfManagedCluster, own: OwnControlPlane) => Iterable<RuleFinding>,
): Rule<Cluster> {
  return rule(name, about, (cluster: Cluster) =>
    cluster.kind === "self-managed" ? find(cluster, cluster.controlPlane) : [],
  );
}

export function at(...path: (string | number)[]): (string | number)[] {
  return ["controlPlane", ...path];
}
