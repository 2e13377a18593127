import type { Status } from "../operations/status.ts";
import { type Style, table } from "./style.ts";

export function formatStatus(
  { cluster, region, version, status, healthy, issues, nodeGroups, addons, outputs, unreachable }: Status,
  style: Style,
): string {
  const state = (text: string, issues: string[] = []): string =>
    [(text === "ACTIVE" ? style.green : style.yellow)(text.toLowerCase()), ...issues].join(": ");
  const section = (title: string, rows: string[][]): string[] =>
    rows.length > 0 ? [`${style.bold(title)}\n${table(rows)}`] : [];
  const groups = nodeGroups.map((group) => [
    group.name,
    group.version,
    `${group.ready ?? "?"}/${group.desired} Ready`,
    `${group.min} to ${group.max}`,
    state(group.status, group.issues),
  ]);
  const shown = Object.entries(outputs).filter(([name]) => name !== "certificate_authority");
  return [
    `${style.bold(`Cluster ${cluster} in ${region}`)}: Kubernetes ${version}, ${state(status)}, ${healthy ? "healthy" : style.yellow("not healthy")}`,
    ...issues,
    ...(unreachable ? [`The Kubernetes API gave no answer: ${unreachable}`] : []),
    ...section("Node groups", groups),
    ...section(
      "Add-ons",
      addons.map((addon) => [addon.name, addon.version, state(addon.status, addon.issues)]),
    ),
    ...section(
      "Outputs",
      shown.map(([name, value]) => [name, typeof value === "string" ? value : JSON.stringify(value)]),
    ),
  ].join("\n\n");
}
