import { Argument, type Command } from "commander";
import type { StackName } from "../../model/state.ts";
import { type Flags, online } from "../flags.ts";
import { onCluster } from "../on-cluster.ts";

export function define(command: Command): void {
  online(command)
    .description("run the engine on a stack, with its backend and credentials")
    .addArgument(new Argument("<stack>", "which stack").choices(["aws", "kubernetes"]))
    .argument("[arguments...]", "the engine's own, after --")
    .action(run);
}

async function run(stack: StackName, args: string[], flags: Flags): Promise<void> {
  const { openEngine } = await import("../../operations/tofu.ts");
  process.exitCode = await onCluster(flags, (session) => openEngine(session, stack, args));
}
