import { formatPath, type Path } from "../util/path.ts";
import { isRecord } from "../util/values.ts";
import type { RawFinding } from "./finding.ts";

const GAP = /^<fill in (.+)>$/;

/** Stands in a written config for a value, of any type, that only its owner knows. */
export function gap<T = string>(what: string): T {
  return `<fill in ${what}>` as T;
}

export function isGap(value: unknown): boolean {
  return typeof value === "string" && GAP.test(value);
}

export function gapsIn(data: unknown, path: Path = []): RawFinding[] {
  if (Array.isArray(data)) return data.flatMap((item, index) => gapsIn(item, [...path, index]));
  // A thing's name can be a gap as well as a value.
  if (isRecord(data))
    return Object.entries(data).flatMap((entry) => entry.flatMap((part) => gapsIn(part, [...path, entry[0]])));
  if (!isGap(data)) return [];
  const fix = String(data).replace(GAP, "Fill in $1.");
  return [{ rule: "gap", severity: "error", path, message: `${formatPath(path)} is still a gap.`, fix }];
}
