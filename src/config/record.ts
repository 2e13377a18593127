import { SlipwayError } from "../util/errors.ts";
import { formatPath } from "../util/path.ts";
import { isRecord, mapValues, merge, valueAt } from "../util/values.ts";
import { formatLock, type Lock, parseLock } from "./lock.ts";
import type { Config } from "./schema.ts";
import { validate } from "./validate.ts";

/** What a stack was last compiled from. */
export interface Applied {
  config: Config;
  lock: Lock;
  versions?: Record<"controlPlane" | "nodes" | "addons", string>;
}

export interface Recorded {
  applied: Applied;
  /**
   * Set when parts of the config could not be read and are left out. The rest still says whose state this is, which is
   * all that `down` needs. A plan must throw it, since it would judge a change against half of what was applied.
   */
  incomplete?: SlipwayError;
}

/** Rewrites a recorded config, which has its defaults filled in, for the next format. */
export type Migration = (config: Record<string, unknown>) => Record<string, unknown>;

/** The first leads from format 1 to 2, and so on. Append one when a key is renamed or removed, or takes fewer values. */
export const MIGRATIONS: readonly Migration[] = [
  // Format 1 filled in `managed: true` for a self-managed cluster's groups too.
  (config) => {
    if (valueAt(config, ["controlPlane", "type"]) !== "self-managed") return config;
    return merge(config, { nodeGroups: mapValues({ ...(config.nodeGroups as object) }, () => ({ managed: false })) });
  },
];

export function formatRecord({ config, lock, versions }: Applied): string {
  // In the file's own order of keys, or the record would change on the first run that reads the lock back.
  const pinned = JSON.parse(formatLock({ ...lock, imports: undefined }));
  return `${JSON.stringify({ format: MIGRATIONS.length + 1, config, lock: pinned, versions }, null, 2)}\n`;
}

export function parseRecord(text: string, migrations: readonly Migration[] = MIGRATIONS): Recorded {
  const { format, config: written, lock, versions } = fieldsOf(text);
  const newest = migrations.length + 1;
  if (typeof format === "number" && format > newest) {
    throw new SlipwayError(
      `The state was written by a newer Slipway: its record has format ${format}, and this one knows up to ${newest}.`,
      { fix: "Upgrade Slipway." },
    );
  }
  if (!Number.isInteger(format) || Number(format) < 1 || !isRecord(written))
    throw damaged("it has no format or config");

  const migrated = migrations.slice(Number(format) - 1).reduce((config, migrate) => migrate(config), written);
  const { config, problems } = validate(migrated, () => undefined);
  const keys = problems.map(({ path }) => formatPath(path)).join(", ");
  if (!config) throw damaged(`it is not valid at ${keys}`);
  const applied = { config, lock: parseLock(lock, "The lock in the state"), versions: versions as Applied["versions"] };
  if (problems.length === 0) return { applied };
  const incomplete = new SlipwayError(`This Slipway cannot read ${keys} in the config that the state records.`, {
    fix: "Use the Slipway that last ran `up`, or a newer one. `status` and `down` work with this one.",
  });
  return { applied, incomplete };
}

function fieldsOf(text: string): Record<string, unknown> {
  try {
    return { ...JSON.parse(text) };
  } catch {
    throw damaged("it is not JSON");
  }
}

function damaged(reason: string): SlipwayError {
  return new SlipwayError(`The state's record of its config cannot be read: ${reason}.`, {
    key: "state",
    fix: "Use the Slipway that last ran `up`. If the state was edited, restore an earlier version of it.",
  });
}
