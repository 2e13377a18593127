import type { Kubernetes } from "../../cloud/kubernetes.ts";
import { objectsIn } from "../../cloud/releases.ts";
import { EngineFailure, parseMessage } from "../../engine/messages.ts";
import type { KubeObject } from "../../model/objects.ts";
import { withAwsOutputs } from "../../stacks/kubernetes/aws-outputs.ts";
import { crdRelease, documentReleases, releaseAddress } from "../../stacks/kubernetes/charts.ts";
import { renderingFiles } from "../../stacks/kubernetes/render.ts";
import { unique } from "../../util/values.ts";
import type { Workspace } from "../context/workspace.ts";
import type { Comparison } from "../planning/changes.ts";
import type { Rendered } from "../planning/workload-changes.ts";

/** The objects that these releases will have. `outputs` are the aws stack's. */
export async function renderReleases(
  workspace: Workspace,
  kubernetes: Kubernetes | undefined,
  comparison: Comparison,
  outputs: Record<string, unknown>,
  addresses: string[],
): Promise<Rendered> {
  const { cluster } = comparison;
  const rendered: Rendered = new Map();
  for (const { name, objects } of documentReleases(cluster).filter(({ name }) =>
    addresses.includes(releaseAddress(name)),
  )) {
    rendered.set(releaseAddress(name), withAwsOutputs(objects, outputs) as KubeObject[]);
  }
  const charts = cluster.charts.filter((chart) =>
    [chart.name, crdRelease(chart)].some((name) => addresses.includes(releaseAddress(name))),
  );
  if (charts.length === 0) return rendered;
  const own = charts.map(({ name }) => releaseAddress(name));
  const results = await renderCharts(workspace, comparison, own, outputs, (await kubernetes?.apiVersions()) ?? []);
  for (const chart of charts) {
    const result = results.get(releaseAddress(chart.name)) ?? "";
    const objects = (part: (chart: RenderedChart) => string): KubeObject[] | string =>
      typeof result === "string" ? result : objectsIn(part(result));
    rendered.set(
      releaseAddress(chart.name),
      objects(({ manifest }) => manifest),
    );
    if (chart.upgradesCrds)
      rendered.set(
        releaseAddress(crdRelease(chart)),
        objects(({ crds }) => crds.join("\n---\n")),
      );
  }
  return rendered;
}

interface RenderedChart {
  manifest: string;
  crds: string[];
}

/** A chart that looks things up in the cluster may refuse to render here, and must not keep the others from it. */
async function renderCharts(
  workspace: Workspace,
  comparison: Comparison,
  addresses: string[],
  outputs: Record<string, unknown>,
  apiVersions: string[],
): Promise<Map<string, RenderedChart | string>> {
  if (addresses.length === 0) return new Map();
  const { cluster, stack } = comparison;
  const engine = workspace.renderer();
  const capabilities = { version: cluster.controlPlane.version, apiVersions };
  await engine.prepare(renderingFiles(cluster, stack, addresses, outputs, capabilities));
  try {
    const messages = (await engine.run(["apply", "-json", "-auto-approve"])).split("\n").map(parseMessage);
    const charts = Object.entries(messages.findLast(({ type }) => type === "outputs")?.outputs ?? {});
    return new Map(charts.map(([name, { value = "" }]) => [`helm_release.${name}`, JSON.parse(value)]));
  } catch (error) {
    if (!(error instanceof EngineFailure)) throw error;
    const failures = error.diagnostics.map(({ address = "", summary, detail = summary }): [string, string] => [
      address.replace("data.helm_template.", "helm_release."),
      detail,
    ]);
    const failed = unique(failures.map(([address]) => address));
    if (!failed.every((address) => addresses.includes(address))) throw error;
    const rest = addresses.filter((address) => !failed.includes(address));
    return new Map([...failures, ...(await renderCharts(workspace, comparison, rest, outputs, apiVersions))]);
  }
}
