import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { progressOf, upgradePath } from "./upgrade.ts";

/** Each step as the minors of its control plane, nodes and add-ons. */
async function stepsTo(wanted, [controlPlane, nodes, addons], options = {}, onEks = nodes) {
  const desired = await clusterWith({ version: `1.${wanted}` });
  const applied = { config: desired.config, versions: { nodes: `1.${nodes}`, addons: `1.${addons}` } };
  const observed = { desired, live: { version: `1.${controlPlane}` }, states: { aws: { applied } } };
  const groups = [{ nodegroupName: desired.nodeGroups[0].name, version: `1.${onEks}` }];
  return upgradePath(observed, progressOf(observed, groups), options).map(({ cluster }) =>
    [cluster.controlPlane.version, cluster.nodeGroups[0].version, cluster.versions?.addons ?? cluster.config.version]
      .join(" ")
      .replaceAll("1.", ""),
  );
}

// biome-ignore format: a table
test.each([
  ["no upgrade", [35, [35, 35, 35]], ["35 35 35"]],
  ["one minor", [35, [34, 34, 34]], ["34 34 34", "35 34 34", "35 35 34", "35 35 35"]],
  ["two minors", [36, [34, 34, 34]], ["34 34 34", "35 34 34", "35 35 34", "35 35 35", "36 35 35", "36 36 35", "36 36 36"]],
  ["a run that stopped after the control plane", [35, [35, 34, 34]], ["35 35 34", "35 35 35"]],
  ["a roll that the state has and EKS does not", [35, [35, 35, 34], {}, 34], ["35 35 34", "35 35 35"]],
  ["--stop-after", [36, [34, 34, 34], { stopAfter: "control-plane" }], ["34 34 34", "35 34 34"]],
  ["--stop-after, run again", [36, [35, 34, 34], { stopAfter: "control-plane" }], ["35 34 34"]],
  ["--only, half way", [35, [35, 34, 34], { only: "tags" }], ["35 34 34"]],
])("the steps of %s", async (_, given, expected) => expect(await stepsTo(...given)).toEqual(expected));
