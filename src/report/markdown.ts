import type { Finding } from "../config/finding.ts";
import type { CostChange } from "../estimate/cost/index.ts";
import type { Plan } from "../operations/planning/execution-plan.ts";
import { unique } from "../util/values.ts";
import { basisOf, omissionsOf } from "./cost.ts";
import { dollars, signedDollars } from "./figures.ts";
import { placeOf } from "./findings.ts";
import { type Summary, summarize, tally } from "./plan.ts";
import { counted } from "./style.ts";

/** A longer list of changes is folded, so that it does not fill the conversation. */
const ROWS_SHOWN = 25;

/** A plan as a comment on a pull request. */
export function planAsMarkdown(plan: Plan): string {
  const summaries = summarize(plan.changes);
  const resources = counted(unique(plan.changes.map(({ address }) => address)).length, "resource");
  const restarting = summaries.filter(({ restartsNodes }) => restartsNodes).map(({ label }) => code(label));
  const objects = summaries.flatMap((summary) => summary.objects);
  const changes = table(["Action", "What", "Details"], summaries.map(changeRow));
  return [
    `### Plan for ${code(plan.cluster)} in ${code(plan.region)}, account ${code(plan.account)}`,
    summaries.length > 0 ? `**${tally(summaries)}** (${resources}).` : "**No changes.**",
    restarting.length > 0 && `> [!WARNING]\n> Nodes restart for ${restarting.join(", ")}.`,
    summaries.length > ROWS_SHOWN
      ? folded(counted(summaries.length, "change"), changes)
      : summaries.length > 0 && changes,
    objects.length > ROWS_SHOWN
      ? folded(objectsTitle(objects), fenced(objects.join("\n"), "diff"))
      : objects.length > 0 && `#### ${objectsTitle(objects)}\n\n${fenced(objects.join("\n"), "diff")}`,
    plan.steps.length > 1 &&
      `#### Steps\n\n${plan.steps.map((title, index) => `${index + 1}. ${code(title)}`).join("\n")}`,
    plan.findings.length > 0 && `#### Findings\n\n${plan.findings.map(findingItem).join("\n")}`,
    costSection(plan.cost),
    plan.detail && folded("The engine's plan", fenced(plan.detail)),
  ]
    .filter(Boolean)
    .join("\n\n");
}

function objectsTitle(lines: string[]): string {
  const deleted = lines.filter((line) => line.startsWith("-")).length;
  return `${counted(lines.length, "Kubernetes object")}${deleted > 0 ? `, ${deleted} to delete` : ""}`;
}

function changeRow({ verb, label, details, drift }: Summary): string[] {
  const notes = [
    ...details.map(code),
    ...drift.map((line) => `changed outside the file, and will be put back: ${code(line)}`),
  ];
  return [verb === "remove" || verb === "replace" ? `**${verb}**` : verb, code(label), notes.join("<br>")];
}

function findingItem(finding: Finding): string {
  const { severity, rule, message, fix } = finding;
  const words = fenced(`${message}\n${fix}`).replace(/^/gm, "  ");
  return `- **${severity}** ${code(rule)} at ${code(placeOf(finding) || "the config")}\n${words}`;
}

function costSection(cost: CostChange): string {
  const { before, after, lines } = cost;
  const rows = [
    ...(before && lines.length > 0 ? [["Now", dollars(before.min), dollars(before.max)]] : []),
    ...lines.map(({ item, change }) => [code(item), signedDollars(change.min), signedDollars(change.max)]),
    [lines.length > 0 ? "After" : "Unchanged", dollars(after.min), dollars(after.max)].map((cell) => `**${cell}**`),
  ];
  // Two dollar signs in one paragraph would make mathematics of what is between them.
  const note = `${basisOf(cost)} ${omissionsOf(cost)}`.replace(/[\\`*_[\]<>&~$@#!|]/g, "\\$&");
  return `#### Monthly cost\n\n${table(["", "At minimum size", "At maximum size"], rows, "--:")}\n\n<sub>${note}</sub>`;
}

function table(heading: string[], rows: string[][], alignment = "---"): string {
  const rule = heading.map((_, column) => (column === 0 ? "---" : alignment));
  // A bar ends a cell even inside a code span.
  return [heading, rule, ...rows]
    .map((row) => `| ${row.map((cell) => cell.replaceAll("|", "\\|")).join(" | ")} |`)
    .join("\n");
}

function folded(title: string, content: string): string {
  return `<details><summary>${title}</summary>\n\n${content}\n\n</details>`;
}

function fenceFor(text: string, least: number): string {
  return "`".repeat((text.match(/`+/g) ?? []).reduce((longest, run) => Math.max(longest, run.length + 1), least));
}

/** Text from a config goes only in code, where no link, mention, emoji or HTML is made of it. */
function code(text: string): string {
  const fence = fenceFor(text, 1);
  const space = fence.length > 1 ? " " : "";
  return `${fence}${space}${text.replace(/\s+/g, " ")}${space}${fence}`;
}

function fenced(text: string, language = "text"): string {
  const fence = fenceFor(text, 3);
  return `${fence}${language}\n${text.trimEnd().replace(/\r\n?/g, "\n")}\n${fence}`;
}
