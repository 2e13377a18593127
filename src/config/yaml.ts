import {
  Composer,
  type CST,
  type Document,
  type DocumentOptions,
  isAlias,
  isMap,
  isScalar,
  Lexer,
  type ParsedNode,
  type ParseOptions,
  Parser,
  type Scalar,
  type SchemaOptions,
  type YAMLMap,
} from "yaml";
import type { Path } from "../util/path.ts";
import { LIMITS } from "./limits.ts";

/** A mistake in the text itself. */
export class Flaw extends Error {
  constructor(
    readonly rule: string,
    readonly offset: number,
    message: string,
    readonly fix: string,
    readonly path: Path = [],
  ) {
    super(message);
  }
}

export function tooDeep(offset: number): Flaw {
  return new Flaw("too-large", offset, `This is nested more than ${LIMITS.depth} deep.`, "Flatten it.");
}

export function tooMany(offset: number): Flaw {
  const message = `With its aliases written out, the config has more than ${LIMITS.values} values.`;
  return new Flaw("too-large", offset, message, "Move the bulk to files under `manifests`.");
}

/** JavaScript would drop it without a word. */
export function reservedKey(offset: number, path: Path): Flaw {
  return new Flaw("unknown-key", offset, "No key can be named __proto__.", "Rename it.", path);
}

/** Stops as soon as the nesting is too deep, which the library's own entry points would overflow the stack on. */
export function parseDocuments(
  text: string,
  options: ParseOptions & DocumentOptions & SchemaOptions,
): Document.Parsed[] {
  const parser = new Parser();
  function* tokens(): Iterable<CST.Token> {
    for (const lexeme of new Lexer().lex(text)) {
      yield* parser.next(lexeme);
      if (parser.stack.length > LIMITS.depth + 2) throw tooDeep(parser.offset);
    }
    yield* parser.end();
  }
  return [...new Composer(options).compose(tokens(), true, text.length)];
}

/** A value, and where it and its parts stand in the text. */
export interface Tree {
  data: unknown;
  offset: number;
  keyOffset?: number;
  /** A scalar as it was written. */
  typed?: string;
  /** It has neither quotes nor a tag, so its type is a guess. */
  plain?: boolean;
  children: Map<string, Tree>;
  /** With aliases written out. */
  size: number;
  depth: number;
}

export const SWITCH = /^(enabled?|disabled?|create|install)([A-Z]|$)|Enabled$/;

/** YAML's guess at a type, except where that loses what was written or is not what Helm and kubectl would read. */
function scalarValue({ value, source, type }: Scalar.Parsed, key: string): unknown {
  if (type !== "PLAIN") return value;
  if (SWITCH.test(key) && /^(yes|no|on|off)$/i.test(source)) return /^(yes|on)$/i.test(source);
  if (typeof value !== "number") return value;
  if (/^(defaultM|m)ode$/.test(key) && /^0[0-7]{3}$/.test(source)) return Number.parseInt(source, 8);
  return /^0\d{11}$/.test(source) || !(Math.abs(value) <= Number.MAX_SAFE_INTEGER) ? source : value;
}

/** Gives the tree of a document, and adds to `flaws` the mistakes that leave it readable. */
export function treeOf(root: ParsedNode | null, flaws: Flaw[]): Tree {
  const anchors = new Map<string, Tree>();

  function read(node: ParsedNode | null, path: Path): Tree {
    const offset = node?.range[0] ?? 0;
    if (isAlias(node)) {
      const target = anchors.get(node.source);
      if (target) return { ...target, offset };
      throw new Flaw(
        "syntax",
        offset,
        `No anchor &${node.source} comes before this.`,
        "Add one, or put the text in quotes.",
        path,
      );
    }
    const leaf = { data: null, offset, children: new Map(), size: 1, depth: 0 };
    if (!node) return leaf;
    const tree = isScalar(node)
      ? {
          ...leaf,
          data: scalarValue(node, String(path.at(-1))),
          typed: node.source,
          plain: node.type === "PLAIN" && !node.tag,
        }
      : branch(
          offset,
          isMap(node) ? entries(node, path) : node.items.map((item, index) => read(item, [...path, index])),
        );
    if (node.anchor) anchors.set(node.anchor, tree);
    return tree;
  }

  function entries({ items }: YAMLMap.Parsed, path: Path): Map<string, Tree> {
    const [own, merged] = [new Map<string, Tree>(), new Map<string, Tree>()];
    for (const { key, value } of items) {
      // A key is what was written, so that `1.30:` and `007:` keep their zeros.
      const { typed: name, offset } = read(key, path);
      if (name === undefined)
        throw new Flaw(
          "syntax",
          offset,
          "A key must be text.",
          "Put quotes around text that starts with { or [.",
          path,
        );
      if (!value && name.includes(":"))
        throw new Flaw(
          "syntax",
          offset,
          `YAML reads ${name} as a key with no value.`,
          "Put a space after the colon.",
          path,
        );
      if (name === "__proto__") throw reservedKey(offset, [...path, name]);
      const child = { ...read(value, [...path, name]), keyOffset: offset };
      if (name === "<<" && isScalar(key) && key.type === "PLAIN") {
        for (const base of Array.isArray(child.data) ? child.children.values() : [child]) {
          if (base.typed !== undefined || Array.isArray(base.data))
            throw new Flaw("syntax", offset, "Only maps can be merged.", "Write `<<: *anchor`.", path);
          for (const [step, inherited] of base.children) if (!merged.has(step)) merged.set(step, inherited);
        }
      } else if (own.has(name))
        flaws.push(new Flaw("duplicate-key", offset, `${name} is set twice.`, "Keep one of them.", [...path, name]));
      else own.set(name, child);
    }
    return new Map([...merged, ...own]);
  }

  return read(root, []);
}

function branch(offset: number, parts: Tree[] | Map<string, Tree>): Tree {
  const children = Array.isArray(parts) ? new Map(parts.map((part, index) => [String(index), part])) : parts;
  const all = [...children.values()];
  const size = all.reduce((total, part) => total + part.size, 1);
  const depth = all.reduce((deepest, part) => Math.max(deepest, part.depth), 0) + 1;
  if (size > LIMITS.values) throw tooMany(offset);
  if (depth > LIMITS.depth) throw tooDeep(offset);
  const data = Array.isArray(parts)
    ? parts.map((part) => part.data)
    : Object.fromEntries([...parts].map(([key, part]) => [key, part.data]));
  return { data, offset, children, size, depth };
}
