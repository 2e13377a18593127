import type { Config } from "../config/schema.ts";
import { Reference } from "../terraform/expression.ts";
import type { Declared, Stack } from "../terraform/stack.ts";
import { isRecord, mapValues } from "../util/values.ts";

/** A node group's resources can be addressed without the hash that ends their names. */
export function overriddenBy(address: string, stacks: Stack[]): Declared[] {
  const all = stacks.flatMap((stack) => [...stack.resources]);
  return all
    .filter(([each]) => each === address || each.replace(/_[0-9a-f]{6}$/, "") === address)
    .map(([, declared]) => declared);
}

export function applyOverrides(overrides: Config["overrides"], stacks: Stack[]): void {
  for (const [address, { depends_on: after = [], ...patch }] of Object.entries(overrides)) {
    const depends_on = [after].flat().map((other) => ({ address: String(other) }));
    for (const stack of stacks) {
      for (const { type, name } of overriddenBy(address, [stack]))
        stack.patch(stack.declared(type, name), { ...(withReferences(patch) as object), depends_on });
    }
  }
}

/** Strings stay text. `{ ref: aws_kms_key.mine.arn }` is the one way to write a reference. */
function withReferences(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withReferences);
  if (!isRecord(value)) return value;
  return typeof value.ref === "string" && Object.keys(value).length === 1
    ? new Reference(value.ref)
    : mapValues(value, withReferences);
}
