import type { Cluster } from "../../model/cluster.ts";
import { OBJECT_MARK } from "../../model/names.ts";

const PREFIX = "slipway/";
export const MANAGED_LABEL = `${PREFIX}managed`;

/**
 * Matches every key but ours, in a syntax that has no "not". The provider then leaves alone each label and annotation
 * that the config does not name.
 */
export const OTHERS_KEYS = `^(${[...PREFIX].map((letter, index) => `${PREFIX.slice(0, index)}([^${letter}]|$)`).join("|")})`;

/** There is a label too, because the provider replaces a whole map when it had no key of its own there. */
export function marksOf({ name }: Cluster): Record<"labels" | "annotations", Record<string, string>> {
  return { labels: { [MANAGED_LABEL]: "true" }, annotations: { [OBJECT_MARK]: name } };
}

export function marked<T extends object>(
  cluster: Cluster,
  metadata: T & { labels?: object; annotations?: object },
): T & ReturnType<typeof marksOf> {
  const { labels, annotations } = marksOf(cluster);
  return {
    ...metadata,
    labels: { ...metadata.labels, ...labels },
    annotations: { ...metadata.annotations, ...annotations },
  };
}

const RELEASE_MARK = "Installed by Slipway";

/** A release takes no annotation, so its description is its mark. That of a local chart has a digest of its files. */
export function releaseMark(contents?: string): string {
  return contents ? `Contents ${contents}` : RELEASE_MARK;
}

export function isReleaseMark(description = ""): boolean {
  return description === RELEASE_MARK || /^Contents [0-9a-f]{12}$/.test(description);
}
