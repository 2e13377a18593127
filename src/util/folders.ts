import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import envPaths from "env-paths";

/** A file that ships in Slipway's own package. */
export function packageFile(...path: string[]): string {
  return join(dirname(createRequire(import.meta.url).resolve("slipway/schema.json")), ...path);
}

export function cacheFolder(): string {
  return process.env.SLIPWAY_CACHE_DIR || envPaths("slipway", { suffix: "" }).cache;
}
