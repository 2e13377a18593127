import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { NodeGroup } from "../../model/nodes.ts";
import type { Change } from "./changes.ts";
import { addressOf, groupChanges, liveSizes } from "../observe/nodes.ts";
import type { PlanOptions } from "../context/options.ts";
import { copyChanges, groupsToCopy } from "./replacements.ts";
import { namesOneThing } from "./scope.ts";
import type { Session } from "../context/session.ts";
import { minorsBetween, type Situation } from "../observe/states.ts";
import { held, type Progress, readProgress, staged } from "./upgrade.ts";
import { temporaryCopy, withTemporaryGroups } from "./temporary-groups.ts";

/** A cluster to compile and apply. Each is planned again when it is reached. */
export interface Step {
  title: string;
  cluster: Cluster;
  /** Only these resources and what they depend on. All else stays as it is, old node groups included. */
  targets?: string[];
  /** The next step waits until the cluster is healthy. */
  gated?: boolean;
  movesControlPlane?: boolean;
}

export interface Route {
  /** Where this run ends, which is what the plan describes. */
  cluster: Cluster;
  /** The way there, once the changes are known, and those changes with all that is made only for the way. */
  through(
    changes: Change[],
    kubernetes?: Kubernetes,
    targets?: string[],
  ): Promise<{ steps: Step[]; changes: Change[] }>;
}

export async function routeFor(
  session: Session,
  situation: Situation,
  { only, stopAfter }: PlanOptions,
): Promise<Route> {
  const progress = await readProgress(session, situation);
  // Where the control plane is ahead of the nodes already, it has had its step.
  const holds = namesOneThing(only) || (stopAfter && progress.nodes !== progress.controlPlane);
  const whole = holds
    ? [{ title: "Make the changes", cluster: held(situation, progress) }]
    : upgradeSteps(situation, progress);
  const stop = stopAfter ? whole.findIndex(({ movesControlPlane }) => movesControlPlane) : -1;
  const way = (stop < 0 ? whole : whole.slice(0, stop + 1)) as [Step, ...Step[]];
  const { cluster } = way.at(-1) as Step;
  const state = situation.states.aws;
  return {
    cluster,
    async through(changes, kubernetes, targets) {
      const sizes = await liveSizes(session, cluster, state, changes);
      const [first, ...rest] = way.map((step) => ({ ...step, targets, cluster: sized(step.cluster, sizes) })) as [
        Step,
        ...Step[],
      ];
      const copied = await groupsToCopy(session, kubernetes, first.cluster, changes);
      const copies = copyChanges(first.cluster, copied, state);
      return { steps: [...newNodesFirst(first, changes, copied, copies), ...rest], changes: [...changes, ...copies] };
    },
  };
}

function sized(cluster: Cluster, sizes: Map<string, number>): Cluster {
  const nodeGroups = cluster.nodeGroups.map((group) => ({
    ...group,
    initialSize: sizes.get(group.key) ?? group.initialSize,
  }));
  return { ...cluster, nodeGroups };
}

/** Splits a step, so that no node is drained before those that take its pods exist. `copies` are the changes that `copied` bring. */
export function newNodesFirst(step: Step, changes: Change[], copied: NodeGroup[], copies: Change[]): Step[] {
  const added = groupChanges(changes, "create").map(({ address }) => address);
  const swaps = added.length > 0 && groupChanges(changes, "delete", "replace").length > 0;
  if (!swaps && copied.length === 0) return [step];
  const cluster = withTemporaryGroups(step.cluster, copied);
  const add = { title: "Add the new nodes", cluster, targets: [...added, ...copied.map(temporaryCopy).map(addressOf)] };
  const rest = step.title.replace(/^./, (letter) => letter.toLowerCase());
  if (copied.length === 0) return [add, { ...step, title: `Move the pods, remove the old nodes, and ${rest}` }];
  const targets = step.targets && [...step.targets, ...copies.map(({ address }) => address)];
  return [
    add,
    { title: `Move the pods, replace the old nodes, and ${rest}`, cluster, targets },
    { ...step, title: "Move the pods back, and remove the temporary nodes", targets },
  ];
}

/** First all is brought level with the control plane. Then, one minor at a time: control plane, nodes, add-ons. */
function upgradeSteps(situation: Situation, progress: Progress): Step[] {
  const now = progress.controlPlane;
  const minors = minorsBetween(now, situation.cluster.config.version);
  const step = (title: string, controlPlane: string, nodes: string, addons: string): Step => ({
    title,
    cluster: staged(situation, progress, { controlPlane, nodes, addons }),
    gated: true,
  });
  const rest = (minor: string, addons: string): Step[] => [
    step(`Upgrade the nodes to ${minor}`, minor, minor, addons),
    step(`Upgrade the add-ons for ${minor}`, minor, minor, minor),
  ];
  const level = {
    ...step(minors.length > 1 ? `Make any other changes on ${now}` : "Make the changes", now, now, now),
    gated: minors.length > 1,
  };
  return [
    ...(progress.nodes === now ? [level] : rest(now, progress.addons)),
    ...minors.slice(1).flatMap((next, index) => {
      const last = minors[index] as string;
      return [
        { ...step(`Upgrade the control plane to ${next}`, next, last, last), movesControlPlane: true },
        ...rest(next, last),
      ];
    }),
  ];
}
