import { type KubeObject, titleOf } from "../../model/objects.ts";
import { formatPath, type Path } from "../../util/path.ts";
import { isRecord, valueAt } from "../../util/values.ts";

/** A Job may remove itself, and what is in a Secret is not ours to read out. */
export function isWatched({ kind }: KubeObject): boolean {
  return kind !== "Job" && kind !== "Secret";
}

/** How people have changed an object of a release. The provider does not look. */
export function editsTo(wanted: KubeObject, live: KubeObject | undefined): string[] {
  if (!live) return [`${titleOf(wanted)} was deleted`];
  // The server rewrites much of what it is given, so a difference counts only in a field that someone else has written.
  const editors =
    live.metadata?.managedFields?.filter(
      ({ manager = "", subresource }) => /^kubectl|^k9s|^headlamp/.test(manager) && subresource !== "status",
    ) ?? [];
  if (editors.length === 0) return [];
  const edited = (path: Path): boolean =>
    editors.some(({ fieldsV1 }) =>
      JSON.stringify(fieldsV1).includes(`"f:${path.findLast((step) => typeof step === "string")}"`),
    );
  return departures(wanted, live, [])
    .filter(edited)
    .map((path) => `${titleOf(wanted)}: ${formatPath(path)}`);
}

function departures(wanted: unknown, live: unknown, path: Path): Path[] {
  if (Array.isArray(wanted))
    return wanted.flatMap((item, index) => departures(item, valueAt(live, [index]), [...path, index]));
  if (isRecord(wanted))
    return Object.entries(wanted).flatMap(([key, item]) => departures(item, valueAt(live, [key]), [...path, key]));
  return wanted === null || String(wanted) === String(live) || (!wanted && live === undefined) ? [] : [path];
}

/**
 * The live values of just the fields that `wanted` has. Put in a release's record, this has Helm write those fields and
 * leave all others: it patches a custom resource by the record alone.
 */
export function liveValuesOf<T>(wanted: T, live: unknown): T {
  if (Array.isArray(wanted) && Array.isArray(live))
    return wanted.slice(0, live.length).map((item, index) => liveValuesOf(item, live[index])) as T;
  if (!isRecord(wanted) || !isRecord(live)) return live as T;
  const present = Object.entries(wanted).filter(([key]) => key in live);
  return Object.fromEntries(present.map(([key, item]) => [key, liveValuesOf(item, live[key])])) as T;
}
