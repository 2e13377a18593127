import { isDeepStrictEqual } from "node:util";
import type { Path } from "./path.ts";
import { isRecord, unique, valueAt } from "./values.ts";

export interface Difference {
  path: Path;
  before: unknown;
  after: unknown;
}

/** The leaves in which two values differ. A list counts as one leaf, unless both hold the same number of maps. */
export function differences(before: unknown, after: unknown, path: Path = []): Difference[] {
  if (isDeepStrictEqual(before ?? null, after ?? null)) return [];
  const lists =
    Array.isArray(before) &&
    Array.isArray(after) &&
    before.length === after.length &&
    [...before, ...after].every(isRecord);
  if (!lists && !(isRecord(before) && isRecord(after))) return [{ path, before, after }];
  const keys = unique([...Object.keys(before as object), ...Object.keys(after as object)]).map((key) =>
    lists ? Number(key) : key,
  );
  return keys.flatMap((key) => differences(valueAt(before, [key]), valueAt(after, [key]), [...path, key]));
}
