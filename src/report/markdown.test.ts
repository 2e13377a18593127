import { expect, test } from "vitest";
import { clusterWith } from "../../test/support/cluster.ts";
import { costChange } from "../estimate/cost/index.ts";
import { planAsMarkdown } from "./markdown.ts";

const change = (label, action, more = {}) => ({
  ...{ stack: "aws", address: `aws_thing.${label}`, action, label, key: label },
  ...{ details: [], drift: [], restartsNodes: false, ...more },
});

async function plan(parts) {
  const [before, after] = [await clusterWith(), await clusterWith({ nodeGroups: { general: { max: 6 } } })];
  const cost = {
    ...costChange(before, after, new Date("2027-01-02")),
    prices: { region: "us-east-1", date: "2027-01-01" },
  };
  return {
    cluster: "shop",
    region: "us-west-2",
    account: "111122223333",
    changes: [],
    steps: [],
    findings: [],
    cost,
    ...parts,
  };
}

test("a plan reads as a comment on a pull request", async () => {
  const changes = [
    change("node group general", "update", { details: ["max 4 → 6", "diskSize 50 → 80"], restartsNodes: true }),
    change("add-on metrics-server", "create"),
    change("access for intern", "delete"),
    change("control plane", "update", { drift: ["public_access_cidrs"] }),
  ];
  const findings = [
    { rule: "a-rule", severity: "warning", file: "shop.yaml", line: 3, message: "Odd.", fix: "Fix it." },
  ];
  const markdown = planAsMarkdown(await plan({ changes, findings, steps: ["Add nodes", "Remove nodes"] }));
  await expect(`${markdown}\n`).toMatchFileSnapshot("../../test/golden/plan.md");
});

test("says when there is nothing to do, and folds a long list", async () => {
  expect(planAsMarkdown(await plan({}))).toContain("**No changes.**");
  const changes = Array.from({ length: 30 }, (_, index) => change(`thing${index}`, "create"));
  expect(planAsMarkdown(await plan({ changes }))).toContain("<details><summary>30 changes</summary>");
});

test.each([
  "ODD | <img src=ODD> [ODD](http://ODD) @ODD",
  "`ODD` ``ODD`` ODD`",
  "ODD\n\n# ODD\r```\nODD\n````\n</details>ODD",
])("text from the config stays text: %j", async (odd) => {
  const changes = [change(odd, "update", { details: [odd], drift: [odd], restartsNodes: true })];
  const findings = [{ rule: "a-rule", severity: "warning", path: odd, message: odd, fix: odd }];
  const markdown = planAsMarkdown(await plan({ changes, findings, steps: [odd, odd], detail: odd }));

  // As in CommonMark, a block ends at the first fence as long as its own, and a span at the first run just as long.
  const outsideBlocks = markdown.replace(/^ *(`{3,})text\n[\s\S]*?\n *\1`*$/gm, "");
  const outsideCode = outsideBlocks.replace(/(?<!`)(`+)(?!`).*?(?<!`)\1(?!`)/g, "");
  expect(markdown).toContain("ODD");
  expect(outsideCode).not.toContain("ODD");
  const row = markdown.split("\n").find((line) => line.startsWith("| change"));
  expect(row.split(/(?<!\\)\|/)).toHaveLength(5);
});
