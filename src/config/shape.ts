import type * as z from "zod";
import { configSchema } from "./schema.ts";

type Definition = z.core.$ZodTypes["_zod"]["def"];

/** What the schema allows at `path`: one definition for each branch of a union. */
function definitionsAt(path: readonly PropertyKey[], schema: z.core.$ZodType = configSchema): Definition[] {
  const { def } = (schema as z.core.$ZodTypes)._zod;
  const [step, ...rest] = path;
  if ("innerType" in def) return definitionsAt(path, def.innerType);
  if (def.type === "union") return def.options.flatMap((option) => definitionsAt(path, option));
  if (step === undefined) return [def];
  if (def.type === "array") return definitionsAt(rest, def.element);
  if (def.type === "record") return definitionsAt(rest, def.valueType);
  const inner = def.type === "object" && Object.hasOwn(def.shape, step) && def.shape[String(step)];
  return inner ? definitionsAt(rest, inner) : [];
}

/** Whether some config, of either kind, can have this value here. */
export function fitsAt(path: readonly PropertyKey[], value: unknown): boolean {
  return schemasAt(path).some((schema) => schema.safeParse(value).success);
}

export function defaultAt(path: readonly PropertyKey[]): unknown {
  return schemasAt(path)[0]?.safeParse(undefined).data;
}

export function keysAt(path: readonly PropertyKey[]): string[] {
  return definitionsAt(path).flatMap((def) => (def.type === "object" ? Object.keys(def.shape) : []));
}

/** Whether the keys here are names of the user's, like those of `addons` and `tags`. */
export function holdsNames(path: readonly PropertyKey[]): boolean {
  return definitionsAt(path).some(({ type }) => type === "record");
}

function schemasAt(path: readonly PropertyKey[]): z.ZodType[] {
  const key = String(path.at(-1));
  return definitionsAt(path.slice(0, -1)).flatMap((def) =>
    def.type === "object" && Object.hasOwn(def.shape, key) ? [def.shape[key] as z.ZodType] : [],
  );
}

export function descriptionAt(path: readonly PropertyKey[]): string | undefined {
  return schemasAt(path)
    .map(({ description }) => description)
    .find(Boolean);
}
