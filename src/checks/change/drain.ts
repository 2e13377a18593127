import type { V1Node, V1PodDisruptionBudget } from "@kubernetes/client-node";
import { Eks } from "../../cloud/eks.ts";
import { type Kubernetes, nameOf } from "../../cloud/kubernetes.ts";
import { readSubnets } from "../../cloud/vpc.ts";
import { formatPath } from "../../config/common.ts";
import type { Problem } from "../../config/finding.ts";
import type { State } from "../../stacks/state.ts";
import { minorOf } from "../../facts/versions.ts";
import type { Cluster } from "../../model/cluster.ts";
import { budgetObstacles } from "./budgets.ts";
import { type Change, NODE_GROUP } from "../../operations/planning/changes.ts";
import { mustLeave } from "../../operations/execute/drain.ts";
import { refusal } from "./impossible.ts";
import { addressOf, groupChanges, nodesOf, readMachines, readSurplus, storedGroup } from "../../operations/observe/nodes.ts";
import type { PlanOptions } from "../../operations/context/options.ts";
import type { LiveControlPlane } from "../../operations/context/platform.ts";
import { replacedGroups, replaces } from "../../operations/planning/replacements.ts";
import type { Session } from "../../operations/context/session.ts";
import type { Step } from "../../operations/planning/steps.ts";

const MAX_SKEW = 3;
const ADDRESSES_FOR_UPGRADE = 5;

interface Intent {
  live?: LiveControlPlane;
  /** Absent where the API cannot be reached. */
  kubernetes?: Kubernetes;
  state: State;
  steps: Step[];
  changes: Change[];
  options: PlanOptions;
}

/** What would go wrong half way, found before anything is changed. `force` turns each into a warning. */
export async function blockers(session: Session, intent: Intent): Promise<Problem[]> {
  const { live, kubernetes, steps, changes, options } = intent;
  if (!live) return [];
  const upgrading = steps.some(({ movesControlPlane }) => movesControlPlane);
  const drained = kubernetes ? await nodesToDrain(session, kubernetes, intent) : [];
  const key = upgrading ? "version" : drained[0]?.key;
  const found = [
    ...(upgrading ? await upgradeBlockers(session, kubernetes, live.version) : []),
    ...(kubernetes && key
      ? await drainBlockers(
          kubernetes,
          key,
          drained.flatMap(({ nodes }) => nodes),
        )
      : []),
    ...(kubernetes ? [] : undrainable(changes, options.only === "aws")),
    ...nowhereToGo(changes),
    ...unsafeReplacements((steps[0] as Step).cluster, changes, live.version),
  ];
  return options.force ? found.map(asWarning) : found;
}

/** The nodes of the groups that restart or go, and those that a smaller size ends, with the key behind each. */
async function nodesToDrain(
  session: Session,
  kubernetes: Kubernetes,
  { state, steps, changes }: Intent,
): Promise<{ key: string; nodes: V1Node[] }[]> {
  const restarting = new Set(changes.filter(({ restartsNodes }) => restartsNodes).map(({ key }) => key));
  const nodesFor = async ({ address, action, key, restartsNodes }: Change): Promise<V1Node[]> => {
    if (address.startsWith("aws_eks_fargate_profile.") && restartsNodes)
      return kubernetes.nodes("eks.amazonaws.com/compute-type=fargate");
    if (!NODE_GROUP.test(address) || !state.resources.has(address)) return [];
    if (restarting.has(key))
      return nodesOf((await readMachines(session, kubernetes, storedGroup(state, address)))?.machines ?? []);
    const group = steps[0]?.cluster.nodeGroups.find((each) => addressOf(each) === address);
    return group && action === "update" ? nodesOf(await readSurplus(session, kubernetes, group)) : [];
  };
  const found = await Promise.all(changes.map(async (change) => ({ key: change.key, nodes: await nodesFor(change) })));
  return found.filter(({ nodes }) => nodes.length > 0);
}

/** Replacements for which no new nodes can come first. With the cluster itself replaced, there is nothing to keep running. */
export function unsafeReplacements(cluster: Cluster, changes: Change[], version: string): Problem[] {
  if (replaces(changes, "aws_eks_cluster", "aws_vpc")) return [];
  const problems: Problem[] = [];
  const refuse = (key: string, message: string, fix: string): number =>
    problems.push(refusal("drain-blocker", key, message, fix));
  for (const group of replacedGroups(cluster, changes)) {
    if (replaces(changes, "aws_subnet"))
      refuse(
        formatPath(group.path),
        `${group.label} is replaced along with a subnet, so its nodes would end before new ones can start.`,
        "Move the group to other subnets first. --force accepts the outage.",
      );
    if (group.managed && !group.image && minorOf(group.version) < minorOf(version))
      refuse(
        `${formatPath(group.path)}.version`,
        `${group.label} has to be replaced, and EKS creates managed groups only at the cluster's version, ${version}.`,
        "Remove the pin.",
      );
  }
  const members = changes.filter(
    ({ action, address, key }) => action === "replace" && NODE_GROUP.test(address) && key.startsWith("controlPlane"),
  );
  if (members.length > 1)
    refuse(
      "controlPlane",
      `${members.map(({ label }) => label).join(" and ")} would end at the same time, and etcd could lose its quorum.`,
      "Replace one in each run: `slipway tofu aws -- untaint ADDRESS` spares the others.",
    );
  return problems;
}

function asWarning(problem: Problem): Problem {
  return { ...problem, severity: "warning" };
}

function undrainable(changes: Change[], askedFor: boolean): Problem[] {
  const problems = groupChanges(changes, "delete", "replace").map(({ key, label }) =>
    refusal(
      "drain-blocker",
      key,
      `The Kubernetes API cannot be reached, so the old nodes of ${label} would end without a drain.`,
      "Run from where it can be reached, or pass --proxy URL.",
    ),
  );
  return askedFor ? problems.map(asWarning) : problems;
}

/** These come up after the old nodes would have been drained. */
function nowhereToGo(changes: Change[]): Problem[] {
  const successor = changes.find(
    ({ action, key }) => action === "create" && /^(karpenter|autoMode|fargateProfiles\..*)$/.test(key),
  );
  const removed = groupChanges(changes, "delete").filter(
    ({ key }) => !groupChanges(changes, "create").some((added) => added.key === key),
  );
  return successor
    ? removed.map(({ label }) =>
        refusal(
          "drain-blocker",
          successor.key,
          `${label} would be drained before ${successor.label} can take its pods.`,
          "Add this in one `up`, and remove the group in the next.",
        ),
      )
    : [];
}

/** What would stop a node from being drained, found before any is. */
async function drainBlockers(kubernetes: Kubernetes, key: string, nodes: V1Node[]): Promise<Problem[]> {
  const [budgets, all] = await Promise.all([
    kubernetes.list<V1PodDisruptionBudget>("policy/v1", "PodDisruptionBudget"),
    kubernetes.pods(),
  ]);
  const names = new Set(nodes.map(nameOf));
  const pods = all.filter((pod) => names.has(pod.spec?.nodeName ?? "") && mustLeave(pod));
  const held = budgetObstacles(budgets, pods).map(({ message, fix }) => refusal("drain-blocker", key, message, fix));
  const returning = pods
    .filter(
      (pod) =>
        pod.metadata?.ownerReferences &&
        pod.spec?.tolerations?.some(
          ({ key, operator, effect = "NoSchedule" }) => !key && operator === "Exists" && effect === "NoSchedule",
        ),
    )
    .map((pod) =>
      refusal(
        "drain-blocker",
        key,
        `The pod ${nameOf(pod)} tolerates every taint, so it can return to a node that is being drained.`,
        "Narrow its tolerations.",
      ),
    );
  return [...held, ...returning.map(asWarning)];
}

/** What would make EKS refuse the upgrade, or break the cluster afterwards. */
async function upgradeBlockers(
  { aws, config }: Session,
  kubernetes: Kubernetes | undefined,
  now: string,
): Promise<Problem[]> {
  const eks = new Eks(aws, config.name);
  const onEks = config.controlPlane.type === "eks";
  const subnetIds = onEks ? (await eks.cluster())?.resourcesVpcConfig?.subnetIds : undefined;
  const [insights, subnets, nodes] = await Promise.all([
    onEks ? eks.insights() : [],
    subnetIds ? readSubnets(aws, { "subnet-id": subnetIds }) : [],
    kubernetes?.nodes() ?? [],
  ]);
  const blocker = (message: string, fix: string): Problem => refusal("upgrade-blocker", "version", message, fix);
  return [
    ...insights
      .filter(({ category, insightStatus }) => category === "UPGRADE_READINESS" && insightStatus?.status === "ERROR")
      .map(({ name, insightStatus }) =>
        blocker(`EKS's insight "${name}" fails: ${insightStatus?.reason}`, "Mend it; the EKS console has the details."),
      ),
    ...subnets
      .filter(({ AvailableIpAddressCount = 0 }) => AvailableIpAddressCount < ADDRESSES_FOR_UPGRADE)
      .map(({ SubnetId, AvailableIpAddressCount }) =>
        blocker(
          `${SubnetId} has ${AvailableIpAddressCount} free addresses, and the control plane needs ${ADDRESSES_FOR_UPGRADE} to upgrade.`,
          "Free some.",
        ),
      ),
    ...nodes
      .filter(({ status }) => minorOf(now) + 1 - minorOf(status?.nodeInfo?.kubeletVersion ?? now) > MAX_SKEW)
      .map((node) =>
        blocker(
          `The node ${nameOf(node)} runs ${node.status?.nodeInfo?.kubeletVersion}, and may be at most ${MAX_SKEW} minors behind.`,
          "Upgrade or remove it first.",
        ),
      ),
  ];
}
