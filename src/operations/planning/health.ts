import type { V1Node } from "@kubernetes/client-node";
import { isReady } from "../../cloud/kubernetes.ts";
import { CONTROL_PLANE_ROLE } from "../../facts/self-managed.ts";
import { nameOf } from "../../model/objects.ts";
import { valueAt } from "../../util/values.ts";

/** A Fargate node runs one pod, and a tainted control-plane node none of the user's. */
function isWorker({ metadata, spec }: V1Node): boolean {
  return (
    metadata?.labels?.["eks.amazonaws.com/compute-type"] !== "fargate" &&
    !spec?.taints?.some(({ key }) => key === CONTROL_PLANE_ROLE)
  );
}

/** What keeps pods from being scheduled. With `onDemand`, AWS starts nodes as pods need them, so having none is normal. */
export function schedulingIssues(nodes: V1Node[], onDemand: boolean): string[] {
  const issues: string[] = [];
  const left = nodes.filter(isOurCordon).map(nameOf);
  if (left.length > 0)
    issues.push(`A drain that has not finished left ${left.join(", ")} cordoned. If it has stopped, run \`up\`.`);
  const workers = nodes.filter(isWorker);
  const ready = workers.filter(isReady);
  if (workers.length === 0 && !onDemand) issues.push("No node can take pods: there are no worker nodes.");
  if (workers.length > 0 && ready.every(({ spec }) => spec?.unschedulable))
    issues.push(`No node can take pods: ${ready.length} cordoned, ${workers.length - ready.length} not Ready.`);
  return issues;
}

export const CORDON_MARK = "slipway/cordoned";

/** The mark outlives `kubectl uncordon`, so the API's record of who last set the field must agree with it. */
export function isOurCordon({ metadata, spec }: V1Node): boolean {
  const setByUs = metadata?.managedFields?.some(
    ({ manager, fieldsV1 }) => manager === "slipway" && valueAt(fieldsV1, ["f:spec", "f:unschedulable"]),
  );
  return Boolean(spec?.unschedulable && metadata?.annotations?.[CORDON_MARK] && setByUs);
}
