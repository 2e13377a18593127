import type { Command } from "commander";
import { findConfigFile } from "../../config/project.ts";
import { down, type Teardown } from "../../index.ts";
import { formatTeardown } from "../../report/plan.ts";
import { claiming, type Flags, online } from "../flags.ts";
import { agree, declined, interactively, requireSomeoneToAsk } from "../interaction.ts";
import { print, printJson, style } from "../output.ts";

export function define(command: Command): void {
  claiming(online(command))
    .description("remove the cluster and what its controllers created in AWS")
    .option("--delete-volumes", "also delete the volumes of its PersistentVolumes")
    .action(run);
}

async function run(flags: Flags & { deleteVolumes?: boolean }): Promise<void> {
  requireSomeoneToAsk("down", flags);
  const confirm = (teardown: Teardown): Promise<boolean> =>
    agree(flags, formatTeardown(teardown, style), `Remove ${teardown.cluster}?`);
  const result = await interactively(flags, (options) =>
    down(findConfigFile(flags.file), { ...flags, ...options, confirm }),
  );
  if (!result.applied) throw declined();
  if (flags.json) return printJson({ ok: true, ...result });
  const { cluster, goes, namesake } = result.teardown;
  if (goes.length === 0) return print(`There is nothing of ${cluster} to remove.`);
  print(
    namesake
      ? `\nWhat Slipway made is gone. The other cluster named ${cluster} was left alone.`
      : `\n${cluster} is gone.`,
  );
}
