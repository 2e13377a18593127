import { createHash } from "node:crypto";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && [Object.prototype, null].includes(Object.getPrototypeOf(value));
}

/** Maps merge, everything else replaces, and `undefined` changes nothing. */
export function merge<T>(base: T, patch: unknown): T {
  if (!isRecord(base) || !isRecord(patch)) return (patch === undefined ? base : patch) as T;
  const patched = Object.entries(patch).map(([key, value]) => [
    key,
    merge(Object.hasOwn(base, key) ? base[key] : undefined, value),
  ]);
  return { ...base, ...Object.fromEntries(patched) };
}

export function valueAt(root: unknown, path: readonly PropertyKey[]): unknown {
  return path.reduce((value, key) => (value as Record<PropertyKey, unknown> | undefined)?.[key], root);
}

export function mapValues<A, B>(map: Record<string, A>, convert: (value: A, key: string) => B): Record<string, B> {
  return Object.fromEntries(Object.entries(map).map(([key, value]) => [key, convert(value, key)]));
}

export function groupBy<T, K>(items: Iterable<T>, keyOf: (item: T) => K): Map<K, [T, ...T[]]> {
  const groups = new Map<K, [T, ...T[]]>();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

export function unique<T>(items: Iterable<T>): T[] {
  return [...new Set(items)];
}

export function nonEmpty<T extends object>(value: T | undefined): T | undefined {
  return value && Object.keys(value).length > 0 ? value : undefined;
}

/** JSON, with a bigint as the text of its digits. */
export function toJson(value: unknown): string {
  return JSON.stringify(value, (_, each) => (typeof each === "bigint" ? String(each) : each));
}

/** A short, stable fingerprint of JSON data. */
export function digest(value: unknown, length = 6): string {
  return createHash("sha256").update(toJson(value)).digest("hex").slice(0, length);
}

/** For a costly pure function of an object that never changes. */
export function remembered<A extends object, B>(compute: (input: A) => B): (input: A) => B {
  const results = new WeakMap<A, B>();
  return (input) => {
    if (!results.has(input)) results.set(input, compute(input));
    return results.get(input) as B;
  };
}

/** One side of a union, on which the other side's keys can be read without narrowing first, and are never there. */
export type Lacking<Own, Other> = Own & { [Key in Exclude<keyof Other, keyof Own>]?: undefined };

export function sum(numbers: number[]): number {
  return numbers.reduce((total, each) => total + each, 0);
}
