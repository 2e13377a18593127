import { relative } from "node:path";
import type { Command } from "commander";
import type { LockOptions } from "../../operations/lock.ts";
import { claiming, type Flags, online } from "../flags.ts";
import { onCluster } from "../on-cluster.ts";
import { print, printJson } from "../output.ts";

export function define(command: Command): void {
  claiming(online(command))
    .description("pin what the config leaves open")
    .option("--update [key]", "move all pins, or those of addons, addons.NAME, images, charts, providers or vpc")
    .option("--from <file>", "take the versions of another cluster's lock file")
    .action(run);
}

async function run(flags: Flags & LockOptions): Promise<void> {
  const { lock } = await import("../../operations/lock.ts");
  const { path, changes } = await onCluster(flags, (session) => lock(session, flags));
  if (flags.json) return printJson({ ok: true, path, changes });
  const name = relative(process.cwd(), path);
  print(
    changes.length > 0 ? `Wrote ${name}:\n${changes.map((line) => `  ${line}`).join("\n")}` : `${name} is up to date.`,
  );
}
