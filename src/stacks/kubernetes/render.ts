import { PROVIDERS } from "../../facts/components.ts";
import type { Cluster } from "../../model/cluster.ts";
import { Call, call, Reference, type Value, type ValueMap } from "../../terraform/expression.ts";
import { type Files, Stack } from "../../terraform/stack.ts";
import { isRecord, mapValues } from "../../util/values.ts";
import { knownOutput } from "./aws-outputs.ts";

/** The arguments of a release that decide what it renders to. */
const SOURCE =
  /^(name|namespace|chart|version|devel|values|set|set_list|set_sensitive|postrender|repository.*|pass_credentials|dependency_update)$/;

/** What a chart may ask about the cluster. */
export interface Capabilities {
  version: string;
  apiVersions: string[];
}

/**
 * A stack that only renders some of the kubernetes stack's charts, each to an output of its resource's name. Its state
 * is in memory, since a rendered chart holds its secret values.
 */
export function renderingFiles(
  { lock }: Cluster,
  kubernetes: Stack,
  addresses: string[],
  outputs: Record<string, unknown>,
  { version, apiVersions }: Capabilities,
): Files {
  const stack = new Stack();
  const helm = { source: "hashicorp/helm", version: lock.providers.helm ?? PROVIDERS.helm };
  stack.block("versions", {
    header: ["terraform"],
    body: {},
    children: [
      { header: ["required_providers"], body: { helm } },
      { header: ["backend", "inmem"], body: {} },
    ],
  });
  const filled = (value: unknown): unknown => {
    if (value instanceof Reference) return knownOutput(value, outputs);
    if (value instanceof Call) return new Call(value.name, value.args.map(filled) as Value[]);
    return Array.isArray(value) ? value.map(filled) : isRecord(value) ? mapValues(value, filled) : value;
  };
  for (const { name, args } of addresses.flatMap((address) => kubernetes.resources.get(address) ?? [])) {
    const source = filled(Object.fromEntries(Object.entries(args).filter(([key]) => SOURCE.test(key)))) as ValueMap;
    const body = { ...source, kube_version: `${version}.0`, api_versions: apiVersions };
    stack.block("charts", { header: ["data", "helm_template", name], body });
    const rendered = new Reference(`data.helm_template.${name}`);
    const both = call("jsonencode", { manifest: rendered.at("manifest"), crds: rendered.at("crds") });
    stack.output(name, "The rendered chart.", call("nonsensitive", call("sensitive", both)));
  }
  const shared = Object.entries(kubernetes.files()).filter(([file]) => /^(charts\/|variables\.tf$)/.test(file));
  return { ...Object.fromEntries(shared), ...stack.files() };
}
