import type { StackName } from "../model/state.ts";
import { openEngine } from "../operations/tofu.ts";
import type { Flags } from "./flags.ts";
import { onCluster } from "./on-cluster.ts";

export async function run(stack: StackName, args: string[], flags: Flags): Promise<void> {
  process.exitCode = await onCluster(flags, (session) => openEngine(session, stack, args));
}
