import { readdirSync } from "node:fs";
import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { unsafeReplacements } from "../../checks/change/drain.ts";
import { emptyLock } from "../../config/lock.ts";
import { loadProject } from "../../config/project.ts";
import { resolveCluster } from "../../model/resolve.ts";
import { addressOf, changeTo } from "../../stacks/change.ts";
import { EMPTY_STATE } from "../../stacks/state.ts";
import { newNodesFirst } from "./steps.ts";
import { copyChanges, strayGroupSubject } from "./temporary-groups.ts";

const cluster = await clusterWith();
const GROUP = addressOf(cluster.nodeGroups[0]);
const change = (action, address, key = "nodeGroups.general") =>
  changeTo("aws", address, action, { label: address, path: key.split(".") });

test.each(readdirSync("examples").filter((file) => /^\d.*yaml$/.test(file)))(
  "each group of %s can have a copy, whose resources a later run can name",
  async (file) => {
    const each = resolveCluster({ ...(await loadProject(`examples/${file}`)), lock: emptyLock() });
    const changes = copyChanges(each, each.nodeGroups, EMPTY_STATE);
    expect(changes.length).toBeGreaterThanOrEqual(2 * each.nodeGroups.length);
    for (const { address, label } of changes) expect(strayGroupSubject(each.nodeGroups, address)?.label).toBe(label);
  },
);

test.each([
  [undefined, "create"],
  [{ tainted: false }, "update"],
  [{ tainted: true }, "replace"],
])("a copy that is stored as %j gets %s, and then goes", (stored, first) => {
  const address = `${GROUP}_temporary`;
  const state = { resources: new Map(stored ? [[address, stored]] : []) };
  const changes = copyChanges(cluster, cluster.nodeGroups, state).filter((each) => each.address === address);
  expect(changes.map(({ action }) => action)).toEqual([first, "delete"]);
});

const OTHER = "aws_eks_node_group.other";
const COPY = `${GROUP}_temporary`;

// biome-ignore format: a table
test.each([
  ["an update", [change("update", GROUP)], false, undefined, [[1, undefined]]],
  ["a new group for an old", [change("create", GROUP), change("delete", OTHER)], false, undefined, [[1, [GROUP]], [1, undefined]]],
  ["a replacement with no pods", [change("replace", GROUP)], false, undefined, [[1, undefined]]],
  ["a replacement", [change("replace", GROUP)], true, undefined, [[2, [COPY]], [2, undefined], [1, undefined]]],
  ["a replacement under --only", [change("replace", GROUP)], true, [GROUP], [[2, [COPY]], [2, [GROUP, COPY]], [1, [GROUP, COPY]]]],
])("the groups and targets of each step of %s", (_, changes, copied, targets, expected) => {
  const step = { title: "Make the changes", cluster, targets };
  const steps = newNodesFirst(step, changes, copied ? cluster.nodeGroups : [], [change("create", COPY)]);
  expect(steps.map((each) => [each.cluster.nodeGroups.length, each.targets])).toEqual(expected);
});

const member = (key) => change("replace", `aws_autoscaling_group.${key}`, "controlPlane.count");

test.each([
  ["a group", [change("replace", GROUP)], "1.36", []],
  ["a group behind the cluster", [change("replace", GROUP)], "1.37", ["only at the cluster's version"]],
  ["a group and a subnet", [change("replace", GROUP), change("replace", "aws_subnet.a")], "1.36", ["with a subnet"]],
  ["the whole cluster", [change("replace", GROUP), change("replace", "aws_eks_cluster.main")], "1.37", []],
  ["one member", [member("a")], "1.36", []],
  ["two members", [member("a"), member("b")], "1.36", ["quorum"]],
])("what blocks replacing %s", (_, changes, version, expected) => {
  expect([...unsafeReplacements(cluster, changes, version)].map(({ message }) => message)).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});
