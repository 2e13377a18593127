import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Command } from "commander";
import { compile } from "../../api/offline.ts";
import { findConfigFile } from "../../config/project.ts";
import { foreignFiles, writeFolder } from "../../engine/folder.ts";
import { formatFindings } from "../../report/findings.ts";
import { styleFor } from "../../report/style.ts";
import { SlipwayError } from "../../util/errors.ts";
import { type Flags, withConfig } from "../flags.ts";
import { print, printJson } from "../output.ts";

export function define(command: Command): void {
  withConfig(command)
    .description("write the two stacks as plain Terraform")
    .requiredOption("-o, --output <folder>", "where to write them")
    .action(run);
}

async function run(flags: Flags & { output: string }): Promise<void> {
  const { aws, kubernetes, findings } = await compile(findConfigFile(flags.file), flags);
  const stacks = Object.entries({ aws, kubernetes }).map(([name, files]) => ({
    folder: join(flags.output, name),
    files,
  }));
  const [clash] = stacks.flatMap(({ folder, files = {} }) => foreignFiles(folder, files));
  if (clash)
    throw new SlipwayError(`${clash} is not from an earlier export, so nothing was written.`, {
      fix: "Move it, or export to another folder.",
    });
  for (const { folder, files } of stacks) if (files || existsSync(folder)) writeFolder(folder, files ?? {});

  const folders = stacks.filter(({ files }) => files).map(({ folder }) => folder);
  if (flags.json) return printJson({ ok: true, folders, findings });
  if (findings.length > 0) console.error(`${formatFindings(findings, styleFor(process.stderr))}\n`);
  print(`Wrote ${folders.join(" and ")}.`);
}
