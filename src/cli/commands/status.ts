import type { Command } from "commander";
import { findConfigFile } from "../../config/project.ts";
import { status } from "../../index.ts";
import { formatStatus } from "../../report/status.ts";
import { type Flags, online } from "../flags.ts";
import { interactively } from "../interaction.ts";
import { print, printJson, style } from "../output.ts";

export function define(command: Command): void {
  online(command).description("show versions, nodes, add-ons and outputs").action(run);
}

async function run(flags: Flags): Promise<void> {
  const result = await interactively(flags, (options) => status(findConfigFile(flags.file), options));
  if (flags.json) printJson({ ok: true, ...result });
  else print(formatStatus(result, style));
}
