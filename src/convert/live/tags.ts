export type Tags = Record<string, string>;

/** A resource's tags, without AWS's own and without those that the whole cluster shares. */
export function ownTags(tags: Tags | undefined, shared: Tags = {}): Tags {
  return Object.fromEntries(
    Object.entries(tags ?? {}).filter(([key]) => !/^(aws|slipway):/.test(key) && !(key in shared)),
  );
}
