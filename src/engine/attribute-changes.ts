import { type Difference, differences } from "../util/differences.ts";
import { formatPath, type Path } from "../util/path.ts";
import { valueAt } from "../util/values.ts";
import type { Engine } from "./engine.ts";

export interface AttributeChange extends Difference {
  /** It was changed outside, and the plan puts it back. */
  drifted: boolean;
  sensitive: boolean;
}

interface ShownChange {
  address: string;
  change: {
    before: unknown;
    after: unknown;
    after_unknown: unknown;
    before_sensitive: unknown;
    after_sensitive: unknown;
  };
}

/** What a saved plan changes in each resource. This loads the providers again, so it is asked for only when needed. */
export async function attributeChanges(engine: Engine, planFile: string): Promise<Map<string, AttributeChange[]>> {
  const shown: { resource_changes?: ShownChange[]; resource_drift?: ShownChange[] } = JSON.parse(
    await engine.run(["show", "-json", planFile]),
  );
  const marked = (marks: unknown, path: Path): boolean =>
    path.some((_, index) => valueAt(marks, path.slice(0, index + 1)) === true) ||
    JSON.stringify(valueAt(marks, path) ?? "").includes("true");
  return new Map(
    (shown.resource_changes ?? []).map(({ address, change }) => {
      const drift = shown.resource_drift?.find((each) => each.address === address)?.change;
      const outside = new Set(differences(drift?.before, drift?.after).map(({ path }) => formatPath(path)));
      // Timeouts say how long the engine waits, and are nothing that AWS holds.
      const known = differences(change.before, change.after).filter(
        ({ path }) => path.length > 0 && path[0] !== "timeouts" && !marked(change.after_unknown, path),
      );
      const sensitive = (path: Path): boolean =>
        marked(change.before_sensitive, path) || marked(change.after_sensitive, path);
      return [
        address,
        known.map((each) => ({
          ...each,
          drifted: outside.has(formatPath(each.path)),
          sensitive: sensitive(each.path),
        })),
      ];
    }),
  );
}
