import { gap, gapsIn, isGap } from "../config/gaps.ts";
import type { ClusterConfig } from "../config/schema.ts";
import type { Source } from "../config/source.ts";
import { SlipwayError } from "../util/errors.ts";
import { formatPath } from "../util/path.ts";
import { isRecord, mapValues } from "../util/values.ts";
import { cloudPosse } from "./cloudposse/index.ts";
import { eksctl } from "./eksctl/index.ts";
import { Key, NOTE_KINDS, type Note } from "./key.ts";
import { kops } from "./kops/index.ts";
import { type Converter, listTheRest } from "./notes.ts";
import { printConfig, withoutDefaults } from "./print.ts";
import { readDocuments, type SourceFile } from "./read.ts";
import type { ConvertOptions } from "./surroundings.ts";

export type { ConvertOptions, Note, SourceFile };

export interface Conversion {
  tool: Converter["tool"];
  /** It may hold gaps, and whatever placeholders the source had. */
  config: ClusterConfig;
  yaml: string;
  /** The gaps, and every key of the source that is not carried over as it was. */
  notes: Note[];
}

/** Turns another tool's file, or the several files of one cluster, into a config. It reads and writes nothing. */
export async function convert(input: string | SourceFile[], options: ConvertOptions = {}): Promise<Conversion> {
  const files = typeof input === "string" ? [{ file: options.file, text: input }] : input;
  const sources = (await Promise.all(files.map(readDocuments))).flat();
  const converter = [eksctl, kops, cloudPosse].find(({ recognises }) => sources.some(({ data }) => recognises(data)));
  if (!converter)
    throw new SlipwayError("This is none of the files that can be converted.", {
      fix: "Give an eksctl ClusterConfig, a kOps Cluster with its InstanceGroups, or a .tfvars file for Cloud Posse's EKS cluster module.",
    });
  return convertSources(converter, sources, options);
}

function convertSources(converter: Converter, sources: Source[], options: ConvertOptions): Conversion {
  const { tool, anyCase, recognises, reasons } = converter;
  const documents = sources.map((source) => Key.root(source, anyCase));
  const known = documents.filter(({ value }) => recognises(value)) as [Key, ...Key[]];
  const config = withoutDefaults(withGapsForVariables(converter.convert(known, options)));
  for (const document of documents) {
    if (!known.includes(document))
      document.note("left-out", `This document is not ${tool}'s. Kubernetes objects go in \`manifests\`.`);
    else if (!document.settled) listTheRest(document, reasons);
  }
  const gaps = gapsIn(config).map(({ path, fix }): Note => ({ kind: "gap", key: formatPath(path), reason: fix }));
  const notes = [
    ...gaps,
    ...documents.flatMap(({ ledger }) => ledger.notes.sort((a, b) => (a.line ?? 0) - (b.line ?? 0))),
  ];
  return {
    tool,
    config,
    yaml: printConfig(config),
    notes: NOTE_KINDS.flatMap((kind) => notes.filter((note) => note.kind === kind)),
  };
}

/** A variable for `envsubst` inside an ARN or a tag would pass for text. In scripts and add-on values it may be meant. */
function withGapsForVariables<T>(value: T): T {
  if (Array.isArray(value)) return value.map(withGapsForVariables) as T;
  if (isRecord(value))
    return mapValues(value, (item, key) =>
      ["userData", "values"].includes(key) ? item : withGapsForVariables(item),
    ) as T;
  const hasVariable = typeof value === "string" && !isGap(value) && /^.*\$\{[A-Z][A-Z\d_]*\}.*$/.test(value);
  return hasVariable ? gap(`what ${value} stood for`) : value;
}
