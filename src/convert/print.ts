import { isDeepStrictEqual } from "node:util";
import { Document, isMap, isScalar, type Scalar, type Tags, visit, type YAMLMap, type YAMLSeq } from "yaml";
import type * as z from "zod";
import { type ClusterConfig, configSchema } from "../config/schema.ts";
import { isRecord } from "../util/values.ts";

type Schema = z.core.$ZodType;
type KeyDefinition = z.core.$ZodTypes["_zod"]["def"];

type PrintContext = NonNullable<Parameters<YAMLMap["toString"]>[0]>;

const LINE_WIDTH = 100;

/** The library pads both `{ a: b }` and `[ a ]` or neither, and people pad only the first. */
const unpaddedLists = (tags: Tags): Tags =>
  tags.map((tag) =>
    typeof tag === "object" && tag.collection
      ? {
          ...tag,
          stringify: (node: YAMLMap | YAMLSeq, context: PrintContext, ...rest: (() => void)[]) =>
            node.toString({ ...context, flowCollectionPadding: isMap(node) ? " " : "" }, ...rest),
        }
      : tag,
  ) as Tags;

/** Writes a config as a person would: in the schema's order, without its defaults, and short things on one line. */
export function printConfig(config: ClusterConfig, heading?: string): string {
  // YAML 1.1's readers would take `on` or `0644` for other things than text, so those get quotes too.
  const document = new Document(withoutDefaults(config), {
    aliasDuplicateObjects: false,
    compat: "yaml-1.1",
    customTags: unpaddedLists,
  });
  document.commentBefore = heading?.replace(/^(?=.)/gm, " ") ?? null;
  visit(document, {
    Collection(_, node, ancestors) {
      const isSection = isMap(node) && ancestors.length <= 3;
      const isTopList = !isMap(node) && ancestors.length <= 3 && !node.items.every(isScalar);
      const key = (ancestors.at(-1) as { key?: unknown }).key ?? "";
      if (isSection || isTopList || !fitsOnLine(node, ancestors.length + String(key).length)) return undefined;
      node.flow = true;
      return visit.SKIP;
    },
  });
  const sections = (document.contents as YAMLMap<Scalar>).items;
  const isBlock = (value: unknown): boolean => value !== undefined && !isScalar(value) && !(value as YAMLMap).flow;
  for (const [index, { key, value }] of sections.entries())
    key.spaceBefore = index > 0 && (isBlock(value) || isBlock(sections[index - 1]?.value));
  return document.toString({ lineWidth: 0 });
}

function fitsOnLine(node: YAMLMap | YAMLSeq, indent: number): boolean {
  const json = JSON.stringify(node);
  return indent + json.length <= LINE_WIDTH && !json.includes("\\n");
}

/** The same config with its keys in the schema's order, and none that says only what the schema assumes. */
export function withoutDefaults(config: ClusterConfig): ClusterConfig {
  return tidy(config, configSchema) as ClusterConfig;
}

function tidy(value: unknown, schema: Schema | undefined): unknown {
  const def = schema && definitionOf(schema);
  if (def && "innerType" in def) {
    const tidied = tidy(value, def.innerType);
    const assumed = "defaultValue" in def && isDeepStrictEqual(tidied, tidy(def.defaultValue, def.innerType));
    return assumed ? undefined : tidied;
  }
  if (def?.type === "union") {
    const meant = def.options.filter((option) => kindsOf(value).includes(definitionOf(option).type));
    const option = meant.find((each) => (each as z.ZodType).safeParse(value).success) ?? meant[0];
    const tidied = tidy(value, option);
    const isSwitch =
      option &&
      definitionOf(option).type === "object" &&
      def.options.some((each) => definitionOf(each).type === "boolean");
    return isSwitch && isDeepStrictEqual(tidied, {}) ? true : tidied;
  }
  if (Array.isArray(value)) return value.map((item) => tidy(item, def?.type === "array" ? def.element : undefined));
  if (!isRecord(value)) return value;
  const shape = def?.type === "object" ? def.shape : {};
  // An object that takes any key, such as a policy, keeps its author's order.
  const order = def?.type === "object" && def.catchall?._zod.def.type === "never" ? Object.keys(shape) : [];
  const entries = [...new Set([...order, ...Object.keys(value)])]
    .filter((key) => Object.hasOwn(value, key))
    .map((key) => {
      const inner = def?.type === "record" ? def.valueType : Object.hasOwn(shape, key) ? shape[key] : undefined;
      return [key, tidy(value[key], inner)];
    });
  return Object.fromEntries(entries.filter(([, tidied]) => tidied !== undefined));
}

function definitionOf(schema: Schema): KeyDefinition {
  return (schema as z.core.$ZodTypes)._zod.def;
}

function kindsOf(value: unknown): string[] {
  return Array.isArray(value) ? ["array", "union"] : isRecord(value) ? ["object", "record", "union"] : [];
}
