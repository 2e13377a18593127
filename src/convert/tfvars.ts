import type { Source } from "../config/source.ts";
import { SlipwayError } from "../util/errors.ts";
import type { Path } from "../util/path.ts";
import { isRecord, mapValues, valueAt } from "../util/values.ts";

export async function tfvarsSource(text: string, file: string): Promise<Source> {
  const { parse } = await import("@cdktn/hcl2json");
  const parsed = await parse(file, text).catch((cause: Error) => {
    throw new SlipwayError(`This is not valid HCL: ${cause.message.replace(/^parse config: \[|\]$/g, "")}`, {
      fix: "Fix the file.",
      cause,
    });
  });
  const data = mapValues(parsed, unescaped);
  const code = text.replace(
    /("(?:[^"\\\n]|\\.)*")|(?:#|\/\/).*|\/\*[\s\S]*?\*\//g,
    (all, quoted) => quoted ?? all.replace(/[^\n]/g, " "),
  );
  return {
    file,
    data,
    findings: [],
    find(path) {
      const offset = offsetOf(code, data, path);
      const line = text.slice(0, offset).split("\n").length;
      const typed = /^"?[\w-]+"?\s*[=:]\s*([\d.]+)/.exec(code.slice(offset))?.[1];
      const position = { file, line, excerpt: text.split("\n")[line - 1]?.trimEnd() };
      return { depth: path.length, position, typed: Number(typed) === valueAt(data, path) ? typed : undefined };
    },
  };
}

/** The parser gives strings as templates, in which `$${` stands for `${`. */
function unescaped(value: unknown): unknown {
  if (typeof value === "string") return value.replace(/\$(\$\{)|%(%\{)/g, "$1$2");
  return Array.isArray(value) ? value.map(unescaped) : isRecord(value) ? mapValues(value, unescaped) : value;
}

/** The parser keeps no positions, so each step of a path is looked for among the brackets of the one before. */
function offsetOf(code: string, data: unknown, path: Path): number {
  let [offset, from] = [0, 0];
  for (const [index, step] of path.entries()) {
    if (valueAt(data, path.slice(0, index + 1)) === undefined) break;
    const tokens = outerTokens(code, from, index > 0);
    const found =
      typeof step === "number"
        ? tokens.filter((_, at) => at === 0 || tokens[at - 1]?.[0] === ",")[step]
        : tokens.find(([token], at) => token.replaceAll('"', "") === step && /^[=:]$/.test(tokens[at + 1]?.[0] ?? ""));
    if (!found) break;
    [offset, from] = [found.index, found.index];
  }
  return offset;
}

/** The tokens that stand directly in the file, or in the first pair of brackets after `from`. */
function outerTokens(code: string, from: number, inBrackets: boolean): RegExpExecArray[] {
  const pattern = /"(?:[^"\\\n]|\\.)*"|<<-?(\w+)\r?\n[\s\S]*?\n\s*\1\b|[\w.-]+|\S/g;
  pattern.lastIndex = from;
  const tokens: RegExpExecArray[] = [];
  let depth = inBrackets ? -1 : 0;
  for (const token of code.matchAll(pattern)) {
    if (/^[\]})]$/.test(token[0]) && depth-- === 0) break;
    if (depth === 0) tokens.push(token);
    if (/^[[{(]$/.test(token[0])) depth += 1;
  }
  return tokens;
}
