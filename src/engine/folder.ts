import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Files } from "../terraform/stack.ts";

const LIST = ".slipway-files";

export function writtenBefore(folder: string): string[] {
  return existsSync(join(folder, LIST)) ? readFileSync(join(folder, LIST), "utf8").split("\n") : [];
}

/** The files that writing this stack would replace, and that no earlier write made. */
export function foreignFiles(folder: string, files: Files): string[] {
  const ours = writtenBefore(folder);
  return Object.keys(files)
    .filter((file) => !ours.includes(file))
    .map((file) => join(folder, file))
    .filter(existsSync);
}

/** Writes a stack, and removes what an earlier write put there and this one does not. All other files are left alone. */
export function writeFolder(folder: string, files: Files): void {
  mkdirSync(folder, { recursive: true, mode: 0o700 });
  for (const stale of writtenBefore(folder).filter((file) => file && !(file in files) && !file.includes("..")))
    rmSync(join(folder, stale), { force: true });
  writeFileSync(join(folder, LIST), `${Object.keys(files).join("\n")}\n`);
  for (const [file, content] of Object.entries(files)) {
    if (file.includes("/")) mkdirSync(dirname(join(folder, file)), { recursive: true });
    writeFileSync(join(folder, file), content);
  }
}
