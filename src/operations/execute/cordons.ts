import type { V1Node } from "@kubernetes/client-node";
import { type Kubernetes, nameOf } from "../../cloud/kubernetes.ts";
import { SlipwayError } from "../../util/errors.ts";
import { task } from "../../util/events.ts";
import { valueAt } from "../../util/values.ts";
import type { Change } from "../planning/changes.ts";
import type { Session } from "../context/session.ts";

const MARK = "slipway/cordoned";

/** The mark outlives `kubectl uncordon`, so the API's record of who last set the field must agree with it. */
export function isOurCordon({ metadata, spec }: V1Node): boolean {
  const setByUs = metadata?.managedFields?.some(
    ({ manager, fieldsV1 }) => manager === "slipway" && valueAt(fieldsV1, ["f:spec", "f:unschedulable"]),
  );
  return Boolean(spec?.unschedulable && metadata?.annotations?.[MARK] && setByUs);
}

/** A node that is cordoned already gets no mark. */
export async function cordon(kubernetes: Kubernetes, nodes: V1Node[]): Promise<void> {
  const patch = { metadata: { annotations: { [MARK]: "true" } }, spec: { unschedulable: true } };
  await Promise.all(nodes.filter(({ spec }) => !spec?.unschedulable).map((node) => kubernetes.patch(node, patch)));
}

/** A Node outlasts its instance by a moment, in which its cordon must not pass for one that was left behind. */
export async function unmark(kubernetes: Kubernetes, nodes: V1Node[]): Promise<void> {
  await Promise.all(nodes.map((node) => kubernetes.patch(node, { metadata: { annotations: { [MARK]: null } } })));
}

/** The lifting of what a stopped drain left, as a change for the plan. */
export async function leftCordons(kubernetes: Kubernetes | undefined): Promise<Change[]> {
  // This run may be the one that gives the caller access.
  const unlessRefused = (error: unknown): V1Node[] => {
    if (error instanceof SlipwayError && error.key === "access") return [];
    throw error;
  };
  const nodes = (await kubernetes?.nodes().catch(unlessRefused))?.filter(isOurCordon) ?? [];
  if (nodes.length === 0) return [];
  return [
    {
      stack: "aws",
      address: "nodes",
      action: "uncordon",
      label: "nodes of a drain that did not finish",
      key: "nodeGroups",
      details: [`uncordon ${nodes.map(nameOf).join(", ")}`],
      drift: [],
      restartsNodes: false,
    },
  ];
}

export async function liftCordons({ emit }: Session, kubernetes: Kubernetes): Promise<void> {
  const patch = { metadata: { annotations: { [MARK]: null } }, spec: { unschedulable: null } };
  await task(emit, "Uncordoning the nodes of a drain that did not finish", async () => {
    await Promise.all((await kubernetes.nodes()).filter(isOurCordon).map((node) => kubernetes.patch(node, patch)));
  });
}
