import { isDeepStrictEqual } from "node:util";
import type { ClusterConfig } from "../config/schema.ts";
import { isRecord } from "../util/values.ts";
import type { Key } from "./key.ts";
import type { ConvertOptions } from "./surroundings.ts";

/**
 * Why keys are not carried over. Each entry is for the keys whose path, without list positions, ends in one of the
 * patterns that its name lists; `*` stands for one step.
 */
export type Reasons = Record<"left-out" | "not-needed", Record<string, string>>;

const EMPTY = [null, "", [], {}];

/** Gives a note to each key under `root` that has not been carried over, as high up as one note can cover it. */
export function listTheRest(root: Key, reasons: Reasons): void {
  const rules = (["not-needed", "left-out"] as const).flatMap((kind) =>
    Object.entries(reasons[kind]).map(([patterns, reason]) => {
      const endings = patterns.replaceAll(".", "\\.").replaceAll("*", "[^.]+").split(/\s+/);
      return { kind, reason, pattern: new RegExp(`(^|\\.)(${endings.join("|")})$`, "i") };
    }),
  );
  const ruleFor = ({ path }: Key): (typeof rules)[number] | undefined =>
    rules.find(({ pattern }) => pattern.test(path.filter((step) => typeof step === "string").join(".")));
  const anyBelow = (key: Key, test: (key: Key) => unknown): boolean =>
    key.children.some((child) => test(child) || anyBelow(child, test));

  function list(key: Key): void {
    if (key.settled) return;
    const rule = ruleFor(key);
    const isEmpty = EMPTY.some((empty) => isDeepStrictEqual(key.value, empty));
    const isKnown = !isEmpty && (key.opened || anyBelow(key, (below) => below.opened || ruleFor(below)));
    if (anyBelow(key, ({ settled }) => settled) || (!rule && isKnown)) key.children.forEach(list);
    else if (rule && (!isEmpty || isRecord(key.value))) key.note(rule.kind, rule.reason);
    else if (isEmpty) key.note("not-needed", "It is empty.");
    else key.note("left-out", "Slipway knows no such setting.");
  }
  root.children.forEach(list);
}

export interface Converter {
  tool: "eksctl" | "kOps" | "Cloud Posse";
  anyCase?: boolean;
  recognises(data: unknown): boolean;
  convert(documents: [Key, ...Key[]], options: ConvertOptions): ClusterConfig;
  reasons: Reasons;
}
