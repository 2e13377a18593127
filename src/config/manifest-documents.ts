import { isUtf8 } from "node:buffer";
import { FAILSAFE_SCHEMA, loadAll, Type, YAMLException } from "js-yaml";
import { isRecord } from "../util/values.ts";
import { goKey, goScalar } from "./go-scalars.ts";
import { LIMITS } from "./limits.ts";

export class UnreadableError extends Error {}

/** Marks an unquoted scalar, whose meaning depends on whether it is a key. No valid text has half a surrogate pair. */
const PLAIN = "\udfff";
const MERGE = `${PLAIN}<<`;
const JSON_STRING = /"[^"\\]*(?:\\.[^"\\]*)*"/g;
const TAGGED: Record<string, RegExp> = {
  int: /number|bigint/,
  float: /number|bigint/,
  bool: /boolean/,
  null: /object/,
};

/**
 * The documents of a file as kubectl reads them, with null for an empty one. js-yaml takes the loose indentation that
 * kubectl does, and is eight times as fast as the parser that knows a config's line numbers.
 */
export function documentsIn(bytes: Uint8Array): unknown[] {
  if (!isUtf8(bytes)) throw new UnreadableError("It is not UTF-8 text.");
  const text = jsonAsYaml(new TextDecoder().decode(bytes));
  const hidden = /[\u0085\u2028\u2029]/.exec(text);
  if (hidden) {
    const line = text.slice(0, hidden.index).split("\n").length;
    throw new UnreadableError(
      `Line ${line} has the character ${escaped(hidden[0])}, which kubectl takes for a line end.`,
    );
  }
  try {
    return resolved(loadAll(text, null, { schema: markingSchema() }), LIMITS.values + text.length) as unknown[];
  } catch (error) {
    if (error instanceof YAMLException) throw new UnreadableError(`On line ${error.mark.line + 1}: ${error.reason}.`);
    throw error;
  }
}

/** JSON is YAML, but for objects in a row, as `jq` prints them, and characters that YAML wants escaped. */
function jsonAsYaml(text: string): string {
  const isJson = /^\s*\{/.test(text) && !/[^\s\w{}[\],:.+-]|^---/m.test(text.replace(JSON_STRING, ""));
  if (!isJson) return text;
  return text.replace(new RegExp(`${JSON_STRING.source}|\\}\\s*(?=\\{)`, "g"), (token) =>
    token.startsWith("}") ? token.replace(/\n?[ \t]*$/, "\n--- ") : token.replace(/[\u007f-\uffff]/g, escaped),
  );
}

function escaped(character: string): string {
  return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
}

function markingSchema(): typeof FAILSAFE_SCHEMA {
  let merges = 0;
  const plain = new Type("plain", {
    kind: "scalar",
    resolve: (source) => source === "<<" || typeof goScalar(source) !== "string",
    // A map may have several merge keys, so each gets a name of its own.
    construct: (source) => (source === "<<" ? MERGE + merges++ : PLAIN + source),
  });
  const typed = Object.entries(TAGGED).map(
    ([name, types]) =>
      new Type(`tag:yaml.org,2002:${name}`, {
        kind: "scalar",
        resolve: (source) => types.test(typeof goScalar(source ?? "")),
        construct: (source) => PLAIN + (source ?? ""),
      }),
  );
  const binary = new Type("tag:yaml.org,2002:binary", {
    kind: "scalar",
    construct: (source) => Buffer.from(source ?? "", "base64").toString(),
  });
  const ignored = (["scalar", "sequence", "mapping"] as const).map(
    (kind) => new Type("", { kind, multi: true, construct: (data) => data ?? "" }),
  );
  return FAILSAFE_SCHEMA.extend({ implicit: [plain], explicit: [...typed, binary, ...ignored] });
}

/** Gives marked scalars their meaning, and writes out aliases and merges, up to `most` values. */
function resolved(root: unknown, most: number): unknown {
  let values = 0;
  function visit(node: unknown, depth: number): unknown {
    if (++values > most || depth > LIMITS.depth)
      throw new UnreadableError("It is too large with its aliases written out.");
    if (typeof node === "string") return scalarOf(node);
    if (Array.isArray(node)) return node.map((item) => visit(item, depth + 1));
    if (!isRecord(node)) return node;
    // The last entry wins, a merged one too. JavaScript has moved keys like "80" to the front, so they go back.
    const entries = Object.entries(node);
    const moved = entries.filter(([key]) => /^\d+$/.test(key));
    return Object.fromEntries(
      [...entries.filter(([key]) => !/^\d+$/.test(key)), ...moved].flatMap(([key, child]) => {
        const value = visit(child, depth + 1);
        return key.startsWith(MERGE) ? mergedEntries(value) : [[keyOf(key), value]];
      }),
    );
  }
  return visit(root, 0);
}

function scalarOf(text: string): unknown {
  if (!text.startsWith(PLAIN)) return text;
  if (text.startsWith(MERGE)) return "<<";
  const value = goScalar(text.slice(1));
  if (typeof value === "number" && !Number.isFinite(value))
    throw new UnreadableError(`${text.slice(1)} is a number that Kubernetes cannot hold.`);
  return value;
}

function keyOf(text: string): string {
  if (text === "[object Object]") throw new UnreadableError("A key is a map, as in a template's {{ placeholder }}.");
  const key = text.startsWith(PLAIN) ? goKey(text.slice(1)) : text;
  if (key === undefined) throw new UnreadableError(`The key ${text.slice(1)} needs quotes.`);
  return key;
}

function mergedEntries(value: unknown): [string, unknown][] {
  const maps = [value].flat();
  if (!maps.every(isRecord)) throw new UnreadableError("Only maps can be merged with <<.");
  return maps.reverse().flatMap(Object.entries);
}
