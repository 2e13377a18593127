import { endInstance, instanceOf } from "../../../cloud/machines.ts";
import { allTargetsHealthy, readMembers } from "../../../cloud/members.ts";
import type { SelfManagedCluster } from "../../../model/cluster.ts";
import { balancerName, memberId } from "../../../model/self-managed/names.ts";
import { type Change, changeTo } from "../../../stacks/change.ts";
import { SlipwayError } from "../../../util/errors.ts";
import { task } from "../../../util/events.ts";
import { waitFor } from "../../../util/wait.ts";
import { reachableApi } from "../../context/api.ts";
import type { Session } from "../../context/session.ts";
import { unmark } from "../../execute/cordons.ts";
import { drain } from "../../execute/drain.ts";
import { type Fleet, type MemberStatus, problemOf } from "./fleet.ts";

const TARGET_SECONDS = 10 * 60;

export async function staleMembers({ aws, config }: Session): Promise<Change[]> {
  const stale = (await readMembers(aws, config.name)).filter(({ instance }) => instance?.stale);
  return stale.map(({ key }) => {
    const subject = { label: `control plane member ${key}`, path: ["controlPlane"] };
    const more = { details: ["running on older settings"], restartsNodes: true };
    return changeTo("aws", `aws_autoscaling_group.${memberId(key)}`, "roll", subject, more);
  });
}

/**
 * Replaces the machines that are behind their settings, one at a time. One that works goes only while all are healthy.
 * One that does not goes first and at once, since the new settings may be its cure.
 */
export async function rollControlPlane(
  session: Session,
  fleet: Fleet,
  cluster: SelfManagedCluster,
  force?: boolean,
): Promise<void> {
  const healthy = (): Promise<void> => untilServing(session, fleet, cluster);
  let machines = await fleet.machines();
  if (!machines.some(({ instance }) => instance?.stale)) {
    const ailing = machines.filter(problemOf);
    // A minority that is down is no reason to hold up other changes.
    if (ailing.length * 2 > machines.length || ailing.some(({ report }) => !report)) await healthy();
    else for (const each of ailing) session.note(`Control plane member ${each.key} is unwell: ${problemOf(each)}`);
    return;
  }
  // A member that falters later may do so only because another is being replaced.
  const ailingBefore = machines.filter(problemOf).map(({ key }) => key);
  let snapshot: string | undefined;
  for (; ; machines = await fleet.machines()) {
    const stale = machines.filter(({ instance }) => instance?.stale);
    const broken = stale.find((machine) => problemOf(machine) && ailingBefore.includes(machine.key));
    const next = broken ?? stale[0];
    if (!broken) await healthy();
    if (!next) return;
    if (!snapshot) {
      snapshot = await task(session.emit, "Taking a snapshot of etcd", () => fleet.snapshot());
      if (snapshot) session.note(`The snapshot is ${snapshot}.`);
    }
    await task(session.emit, `Replacing control plane member ${next.key}`, () =>
      replace(session, fleet, next, !broken, force),
    );
  }
}

function untilServing({ aws, emit, signal }: Session, fleet: Fleet, cluster: SelfManagedCluster): Promise<void> {
  return task(emit, "Waiting for a healthy control plane", async () => {
    await fleet.untilWell();
    for (const side of cluster.controlPlane.balancers) {
      const name = balancerName(cluster, side);
      if (await waitFor(() => allTargetsHealthy(aws, name), { seconds: TARGET_SECONDS, signal })) continue;
      throw new SlipwayError(`The API servers are ready, and the load balancer ${name} does not reach them all.`, {
        key: "controlPlane",
        fix: "Check its target group and the subnets' network ACLs, and run `up` again.",
      });
    }
  });
}

async function replace(
  session: Session,
  fleet: Fleet,
  machine: MemberStatus,
  isWorking: boolean,
  force?: boolean,
): Promise<void> {
  const old = machine.instance?.id as string;
  const kubernetes = isWorking && (await reachableApi(session));
  if (kubernetes) {
    const nodes = (await kubernetes.nodes()).filter((node) => instanceOf(node) === old);
    await drain(session, kubernetes, nodes, force);
    // Now, since the API may end with the machine.
    await unmark(kubernetes, nodes);
  }
  // The cloud controller deletes its Node.
  await endInstance(session.aws, old, false);
  await fleet.until(
    `replace ${old}`,
    (each) =>
      each.key === machine.key &&
      (each.instance?.id === old ? "It is still running." : !each.report && problemOf(each)),
  );
}
