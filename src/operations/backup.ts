import { SlipwayError } from "../util/errors.ts";
import { task } from "../util/events.ts";
import type { Session } from "./context/session.ts";
import { type EtcdSnapshot, problemOf } from "./platforms/self-managed/fleet.ts";
import { runningFleet } from "./platforms/self-managed/platform.ts";

export async function listSnapshots(session: Session): Promise<EtcdSnapshot[]> {
  return (await runningFleet(session)).snapshots();
}

export async function backUp(session: Session): Promise<string> {
  const fleet = await runningFleet(session);
  const name = await task(session.emit, "Taking a snapshot of etcd", () => fleet.snapshot());
  if (name) return name;
  const problems = (await fleet.machines()).map((machine) => `  ${machine.key}: ${problemOf(machine)}`);
  throw new SlipwayError(`No machine is well enough to take a snapshot:\n${problems.join("\n")}`, {
    fix: "`slipway backup --list` shows the snapshots that there are.",
  });
}
