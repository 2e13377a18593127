import { Argument, type Command, Option } from "commander";
import { online } from "../flags.ts";
import { lazily } from "../lazily.ts";

function planning(command: Command): Command {
  return online(command)
    .option("--only <what>", "aws, kubernetes, or one config key such as nodeGroups.general")
    .addOption(
      new Option("--stop-after <part>", "end an upgrade once this has moved one minor").choices(["control-plane"]),
    )
    .option("--allow-delete <name...>", "let these guarded things be deleted or replaced")
    .option("--take-over <name...>", "let Slipway take these existing things, which are not its own")
    .option("--force", "go on in spite of blockers, and end pods that will not leave")
    .option("--locked", "fail if the lock file would change")
    .option("--detail", "also show the engine's own plan");
}

export function clusterCommands(program: Command): void {
  planning(program.command("plan"))
    .description("show what up would do, drift included")
    .addOption(new Option("--format <format>", "how to print it").choices(["text", "markdown", "json"]).default("text"))
    .option("--save <file>", "write an approval for up --approval")
    .option("--exit-code", "exit 2 when there are changes")
    .action(lazily(() => import("../plan.ts")));

  planning(program.command("up"))
    .description("create, change, upgrade or resume the cluster")
    .option("--approval <file>", "do what plan --save approved, and nothing beyond it")
    .action(lazily(() => import("../up.ts")));

  online(program.command("status"))
    .description("show versions, nodes, add-ons and outputs")
    .action(lazily(() => import("../status.ts")));

  online(program.command("kubeconfig"))
    .description("print a kubeconfig")
    .option("--merge", "add it to your own kubeconfig file")
    .option("--as <arn>", "sign in as this role")
    .action(lazily(() => import("../kubeconfig.ts")));

  online(program.command("down"))
    .description("remove the cluster and what it leaked")
    .option("--delete-volumes", "also delete the volumes of its PersistentVolumes")
    .option(
      "--take-over <name...>",
      "with the cluster's name: this file is its own, though the lock does not show that",
    )
    .action(lazily(() => import("../down.ts")));

  online(program.command("lock"))
    .description("pin what the config leaves open")
    .option("--update [key]", "move all pins, or those of addons, addons.NAME, images, charts, providers or vpc")
    .option("--from <file>", "take the versions of another cluster's lock file")
    .option(
      "--take-over <name...>",
      "with the cluster's name: this file is its own, though the lock does not show that",
    )
    .action(lazily(() => import("../lock.ts")));

  online(program.command("forget"))
    .description("stop managing something and leave it running")
    .argument("<key>", "a config key such as charts.podinfo")
    .action(lazily(() => import("../forget.ts")));

  online(program.command("unlock"))
    .description("end the lease of a run that has died")
    .action(lazily(() => import("../unlock.ts")));

  online(program.command("tofu"))
    .description("run the engine on a stack, with its backend and credentials")
    .addArgument(new Argument("<stack>", "which stack").choices(["aws", "kubernetes"]))
    .argument("[arguments...]", "the engine's own, after --")
    .action(lazily(() => import("../tofu.ts")));
}
