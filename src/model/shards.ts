import { deflateRawSync } from "node:zlib";
import type { Manifest } from "../config/attachments.ts";
import { LIMITS } from "../config/limits.ts";
import { manifestText } from "../config/manifest-text.ts";
import { digest, remembered } from "../util/values.ts";
import { idOf, type KubeObject } from "./objects.ts";

/** The manifests of one Helm release. The first shard's suffix is empty. */
export interface Shard {
  suffix: string;
  manifests: Manifest[];
}

export const textOf = remembered((object: KubeObject) => manifestText(object));

export function compressedBytes(texts: string[]): number {
  return deflateRawSync(texts.join("\n"), { level: 1 }).length;
}

/** Deflate never grows text by much, so small text need not be compressed to be judged. */
export function fitsInRelease(texts: string[]): boolean {
  const bytes = texts.reduce((total, { length }) => total + length, 0);
  return bytes < LIMITS.releaseBytes || compressedBytes(texts) <= LIMITS.releaseBytes;
}

/**
 * Splits manifests in two by a bit of each one's hashed identity, again and again, until each part fits in a release.
 * An object's place then depends on its name alone, so an edit moves others only when a part splits or joins.
 */
export function shardsOf(manifests: Manifest[]): Shard[] {
  const sized = manifests.map((manifest) => ({
    manifest,
    text: textOf(manifest.object),
    hash: Number.parseInt(digest(idOf(manifest.object), 7), 16),
  }));
  const split = (part: typeof sized, number: number, bit: number): Shard[] => {
    if (part.length === 0) return [];
    if (part.length === 1 || bit > 2 ** 27 || fitsInRelease(part.map(({ text }) => text)))
      return [{ suffix: number > 0 ? `-${number}` : "", manifests: part.map(({ manifest }) => manifest) }];
    const half = (set: number): typeof sized => part.filter(({ hash }) => (hash & bit) === set);
    return [...split(half(0), number, bit * 2), ...split(half(bit), number + bit, bit * 2)];
  };
  return split(sized, 0, 1);
}
