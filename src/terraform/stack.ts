import { groupBy, isRecord, mapValues, merge, nonEmpty } from "../util/values.ts";
import { type Expression, Reference, type Value, type ValueMap } from "./expression.ts";
import { type Block, writeHcl } from "./hcl.ts";
import { type Arguments, type Attributes, SHAPES } from "./resources.generated.ts";
import type { Imports } from "./state.ts";

export type ResourceType = keyof Arguments;
export type Files = Record<string, string | Uint8Array>;

/** What a resource is there for, so that plans and errors can speak of that and not of Terraform. */
export interface Subject {
  label: string;
  path: readonly (string | number)[];
}

export type Resource<T extends ResourceType = ResourceType> = { readonly address: string; readonly type: T } & {
  readonly [Name in Exclude<Attributes[T], "type" | "address">]: Reference;
};
export type Dependency = { readonly address: string };

export interface Meta {
  depends_on?: readonly (Dependency | undefined)[];
  lifecycle?: {
    ignore_changes?: readonly string[] | "all";
    replace_triggered_by?: readonly Expression[];
    create_before_destroy?: boolean;
  };
}

export type Patch<T> = T extends Expression | readonly unknown[]
  ? T
  : T extends object
    ? { [K in keyof T]?: Patch<T[K]> | null }
    : T;

export interface Declared {
  type: ResourceType;
  name: string;
  file: string;
  subject: Subject;
  args: ValueMap & Meta;
}

/** Declares resources that share a file and a subject. */
export interface Scope {
  resource<T extends ResourceType>(type: T, name: string, args: Arguments[T] & Meta): Resource<T>;
}

export interface Adjustments {
  imports?: Imports;
  /** Arguments by address, in place of the declared ones. */
  patches?: Map<string, object>;
}

export class DeclaredTwice extends Error {
  constructor(
    readonly address: string,
    readonly first: Subject,
    readonly second: Subject,
  ) {
    super(`${address} is declared twice`);
  }
}

/** One Terraform root module. */
export class Stack {
  readonly resources = new Map<string, Declared>();
  /** Those that are always imported, and never made. */
  readonly imports: Imports = {};
  private readonly blocks = new Map<string, { file: string; block: Block }>();
  private readonly assets: Files = {};

  constructor(readonly tagsFor?: (type: ResourceType, address: string) => Record<string, string> | undefined) {}

  scope(file: string, { label, path }: Subject): Scope {
    return {
      resource: <T extends ResourceType>(type: T, name: string, args: Arguments[T] & Meta): Resource<T> => {
        const address = `${type}.${name}`;
        const first = this.resources.get(address);
        if (first) throw new DeclaredTwice(address, first.subject, { label, path });
        const tags = this.tagsFor?.(type, address);
        const all = (tags ? merge(args, { tags }) : args) as Declared["args"];
        this.resources.set(address, { type, name, file, subject: { label, path }, args: all });
        return this.declared(type, name);
      },
    };
  }

  /** A resource of this stack, whose attributes are references. */
  declared<T extends ResourceType>(type: T, name: string): Resource<T> {
    const address = `${type}.${name}`;
    return new Proxy({ address, type } as Resource<T>, {
      get: (own, key: string) => Reflect.get(own, key) ?? new Reference(`${address}.${key}`),
    });
  }

  /** For the user's `overrides`. Maps merge, lists replace, `null` removes, and dependencies add up. */
  patch<T extends ResourceType>(resource: { address: string; type: T }, args: Patch<Arguments[T]> & Meta): void {
    const declared = this.resources.get(resource.address) as Declared;
    const depends_on = [...(declared.args.depends_on ?? []), ...(args.depends_on ?? [])];
    declared.args = merge(withoutNulls(merge(declared.args, args)) as Declared["args"], { depends_on });
  }

  /** Adds any other top-level block. A later one with the same `id` replaces it. */
  block(file: string, block: Block, id: string = block.header.join(" ")): void {
    this.blocks.set(id, { file, block });
  }

  variable(
    name: string,
    { description, type, ...body }: { description: string; type: string; default?: Value; sensitive?: boolean },
  ): Reference {
    this.block("variables", { header: ["variable", name], body: { description, type: new Reference(type), ...body } });
    return new Reference(`var.${name}`);
  }

  output(name: string, description: string, value: Value, sensitive?: true): void {
    this.block("outputs", { header: ["output", name], body: { description, value, sensitive } });
  }

  asset(path: string, content: string | Uint8Array): void {
    this.assets[path] = content;
  }

  /** `imports` and `patches` are for one run of the engine, and leave the stack as it is. */
  files({ imports = {}, patches }: Adjustments = {}): Files {
    const importing = Object.entries({ ...this.imports, ...imports }).filter(([address]) =>
      this.resources.has(address),
    );
    const resources: { file: string; block: Block }[] = [
      ...importing.map(([to, id]) => ({
        file: "imports",
        block: { header: ["import"] as Block["header"], body: { to: new Reference(to), id } },
      })),
      ...[...this.resources].map(([address, each]) => ({
        file: each.file,
        block: resourceBlock({ ...each, args: merge(each.args, patches?.get(address)) }),
      })),
    ];
    const written = [...groupBy([...this.blocks.values(), ...resources], ({ file }) => file)].map(([file, members]) => [
      `${file}.tf`,
      writeHcl(members.map(({ block }) => block)),
    ]);
    return { ...Object.fromEntries(written), ...this.assets };
  }
}

function withoutNulls(value: unknown): unknown {
  return isRecord(value) ? mapValues(value, (each) => (each === null ? undefined : withoutNulls(each))) : value;
}

function resourceBlock({ type, name, args: { depends_on = [], lifecycle, ...args } }: Declared): Block {
  const references = (paths: readonly string[] = []): Reference[] | undefined =>
    nonEmpty([...new Set(paths)].map((path) => new Reference(path)));
  return {
    header: ["resource", type, name],
    shape: { ...SHAPES[type], lifecycle: {} },
    body: {
      ...args,
      lifecycle: lifecycle && {
        ...lifecycle,
        ignore_changes:
          lifecycle.ignore_changes === "all" ? new Reference("all") : references(lifecycle.ignore_changes),
      },
      depends_on: references(depends_on.flatMap((dependency) => dependency?.address ?? [])),
    },
  };
}
