import { digest, isRecord } from "../util/values.ts";

/** Something that the engine evaluates. Every plain string is text, so a user's `${...}` can never become code. */
export abstract class Expression {
  declare private readonly brand: never;
}

export type Value = string | number | bigint | boolean | null | Expression | readonly Value[] | ValueMap;
export type ValueMap = { readonly [key: string]: Value | undefined };
export type Text = string | Expression;

export class Reference extends Expression {
  constructor(readonly path: string) {
    super();
  }

  /** `at(0, "data")` appends `[0].data`. */
  at(...steps: (string | number)[]): Reference {
    return new Reference(
      this.path + steps.map((step) => (typeof step === "number" ? `[${step}]` : `.${step}`)).join(""),
    );
  }
}

export class Call extends Expression {
  constructor(
    readonly name: string,
    readonly args: readonly Value[],
  ) {
    super();
  }
}

export class Template extends Expression {
  constructor(readonly parts: readonly Text[]) {
    super();
  }
}

/** A map whose keys are not all known before the engine runs. */
export class ComputedMap extends Expression {
  constructor(readonly entries: readonly [Text, Value][]) {
    super();
  }
}

export function call(name: string, ...args: Value[]): Call {
  return new Call(name, args);
}

export function jsonencode(value: unknown): Call {
  return call("jsonencode", value as Value);
}

/** Joins text and expressions. The result is a plain string when all the parts are. */
export function concat(...pieces: Text[]): Text {
  const parts: Text[] = [];
  for (const part of pieces.flatMap((piece) => (piece instanceof Template ? piece.parts : [piece]))) {
    if (typeof part === "string" && typeof parts.at(-1) === "string") parts.push(`${parts.pop()}${part}`);
    else if (part !== "") parts.push(part);
  }
  return parts.length > 1 ? new Template(parts) : (parts[0] ?? "");
}

export function text(literals: TemplateStringsArray, ...values: Text[]): Text {
  return concat(...literals.flatMap((literal, index) => [literal, values[index] ?? ""]));
}

/** A file that the stack carries, wherever the stack is run from. */
export function inModule(file: string): Text {
  return text`${new Reference("path.module")}/${file}`;
}

/** Writes data with any serialiser, though it holds expressions. Their values must need no escaping in that format. */
export function serialize<T>(data: T, write: (plain: T) => string): Text {
  const expressions: Expression[] = [];
  const mark = `expression${digest(data, 12)}`;
  const plain = (value: unknown): unknown => {
    if (value instanceof Expression) return `${mark}${expressions.push(value) - 1}${mark}`;
    if (Array.isArray(value)) return value.map(plain);
    if (!isRecord(value)) return value;
    const entries = Object.entries(value).filter(([, each]) => each !== undefined);
    return Object.fromEntries(entries.map(([key, each]) => [key, plain(each)]));
  };
  const pieces = write(plain(data) as T).split(mark);
  return concat(
    ...pieces.map((piece, index) => (index % 2 === 0 ? piece : (expressions[Number(piece)] as Expression))),
  );
}
