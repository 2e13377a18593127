import * as z from "zod";
import { unique } from "../../../src/util/values.ts";

/** Every key of a schema, like `nodeGroups.*.min`. `*` is any name in a map, and `[]` any item of a list. */
export function keysOf(schema) {
  const under = (node) => [
    ...[...(node.anyOf ?? []), ...(node.oneOf ?? []), ...(node.allOf ?? [])].flatMap(under),
    ...Object.entries({ ...node.properties, "*": node.additionalProperties, "[]": node.items }).flatMap(
      ([key, child]) => (child ? [key, ...under(child).map((path) => `${key}.${path}`)] : []),
    ),
  ];
  return unique(under(z.toJSONSchema(schema, { io: "input" }))).sort();
}

/** The keys that the schema no longer has, and that would still be in a config after the migrations. */
export function strandedKeys(keys, schema, migrations) {
  const patterns = keysOf(schema).map((key) => key.replace(/[.[\]]/g, "\\$&").replaceAll("*", "[^.[]+"));
  const known = new RegExp(`^(${patterns.join("|")})$`);
  const gone = keys.filter((key) => !known.test(key));
  // A section goes with its keys, and only they can be given a value that fits.
  const leaves = gone.filter((key) => !gone.some((other) => other.startsWith(`${key}.`)));
  return leaves.filter((key) => {
    const sample = key.split(".").reduceRight((inner, step) => (step === "[]" ? [inner] : { [step]: inner }), "value");
    const migrated = migrations.reduce((config, migrate) => migrate(config), sample);
    return pathsIn(migrated).some((path) => !known.test(path));
  });
}

function pathsIn(value) {
  if (!value || typeof value !== "object") return [];
  return Object.entries(value).flatMap(([key, child]) => {
    const step = Array.isArray(value) ? "[]" : key;
    return child === undefined ? [] : [step, ...pathsIn(child).map((path) => `${step}.${path}`)];
  });
}
