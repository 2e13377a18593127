import { appendFileSync, existsSync, readFileSync } from "node:fs";

export const NAMES = "test/released/names";
export const KEYS = "test/released/keys.txt";

/** A plain file and no snapshot, so that `-u` cannot rewrite it. */
export function pinned(file) {
  return existsSync(file) ? readFileSync(file, "utf8").split(/\r?\n/).filter(Boolean) : [];
}

/** Appends the lines that the file lacks, and gives them. */
export function pin(file, lines) {
  const known = new Set(pinned(file));
  const added = lines.filter((line) => !known.has(line));
  appendFileSync(file, added.map((line) => `${line}\n`).join(""));
  return added;
}
