import { readFile } from "node:fs/promises";
import { buffer } from "node:stream/consumers";
import type { Command } from "commander";
import { arn } from "../../config/common.ts";
import { configSchema } from "../../config/schema.ts";
import { type ConvertOptions, convert, type Note, type SourceFile } from "../../convert/index.ts";
import { type Style, styleFor, table } from "../../report/style.ts";
import { absentOn, SlipwayError } from "../../util/errors.ts";
import { groupBy } from "../../util/values.ts";
import { printJson } from "../output.ts";

const HEADINGS: Record<Note["kind"], string> = {
  gap: "To fill in",
  "left-out": "Left out",
  changed: "Carried over with a difference",
  default: "Defaults of the source, now written out",
  "not-needed": "Not needed",
};

export function define(command: Command): void {
  command
    .description("print a config for an eksctl, kOps or Cloud Posse file")
    .argument("<file...>", "the file, the several files of one cluster, or - for standard input")
    .option("--admin <arn>", "an IAM role or user to make admin")
    .option("--region <region>", "the region, in place of the file's")
    .option("--version <version>", "the Kubernetes version, in place of the file's")
    .option("--json", "print the config and the notes as JSON")
    .action(run);
}

async function run(files: string[], { json, ...options }: ConvertOptions & { json?: boolean }): Promise<void> {
  const { region, version } = configSchema.shape;
  for (const [flag, schema] of Object.entries({ admin: arn, region, version })) {
    const issue = schema.optional().safeParse(options[flag as keyof ConvertOptions]).error?.issues[0];
    if (issue) throw new SlipwayError(`--${flag} ${issue.message}.`);
  }
  const conversion = await convert(await Promise.all(files.map(read)), options);
  if (json) return printJson(conversion);
  process.stdout.write(conversion.yaml);
  const adopting = conversion.tool === "kOps" ? "" : " To take over the running one, use `slipway adopt`.";
  console.error(
    `\n${formatNotes(conversion.notes, styleFor(process.stderr))}\n\nThis config is for a new cluster: save it and run \`slipway check\`.${adopting}`,
  );
}

async function read(file: string): Promise<SourceFile> {
  const bytes = file === "-" ? await buffer(process.stdin) : await readFile(file).catch(absentOn("ENOENT", "EISDIR"));
  if (!bytes) throw new SlipwayError(`There is no file ${file}.`, { fix: "Check the path." });
  return { file: file === "-" ? "stdin" : file, text: new TextDecoder().decode(bytes) };
}

/** Each reason is given once, above the keys that it holds for. */
function formatNotes(notes: Note[], style: Style): string {
  const row = ({ file, line, key }: Note): string[] => (line ? [style.dim(`${file}:${line}`), key] : [key]);
  const sections = [...groupBy(notes, ({ kind }) => kind)].map(([kind, ofKind]) => [
    style.bold(HEADINGS[kind]),
    ...[...groupBy(ofKind, ({ reason }) => reason)].map(
      ([reason, same]) => `  ${reason}\n${table(same.map(row), "    ")}`,
    ),
  ]);
  // What matters most comes last, where the eye lands.
  return sections
    .reverse()
    .map((lines) => lines.join("\n"))
    .join("\n\n");
}
