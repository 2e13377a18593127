import { expect, test } from "vitest";
import { clusterWith } from "../../../test/support/cluster.ts";
import { approvalFor, requireApproved } from "./approval.ts";

const cluster = await clusterWith();
const approval = (...actions) => ({ ...approvalFor(cluster, []), actions });

test.each([
  ["aws create aws_vpc.main", "aws update aws_vpc.main", true],
  ["aws create aws_vpc.main", "aws import aws_vpc.main", true],
  ["aws replace aws_vpc.main", "aws create aws_vpc.main", true],
  ["aws replace aws_eks_node_group.a", "aws uncordon nodes", true],
  ["object take over ConfigMap/a/b", "object take over ConfigMap/a/b", true],
  ["aws update aws_vpc.main", "aws uncordon nodes", false],
  ["aws update aws_vpc.main", "aws replace aws_vpc.main", false],
  ["aws replace aws_vpc.main", "aws delete aws_vpc.main", false],
  ["aws delete aws_vpc.main", "aws update aws_vpc.main", false],
  ["object delete ConfigMap/a/b", "object take over ConfigMap/a/b", false],
  ['aws delete x.y[" create "]', 'aws delete x.y[" update "]', false],
])("%s allows %s: %s", (approved, needed, allowed) => {
  const check = expect(() => requireApproved(approval(approved), approval(needed)));
  return allowed ? check.not.toThrow() : check.toThrow("beyond what was approved");
});

test.each([
  [{ tags: { team: "other" } }, {}, "The config has changed"],
  [{}, { charts: { a: "1.0.0" } }, "The lock has changed"],
  [{ name: "other" }, {}, "The approval is for"],
])("an approval does not hold for %j with the lock %j", async (settings, lock, message) => {
  const needed = approvalFor(await clusterWith(settings, lock), []);
  expect(() => requireApproved(approval(), needed)).toThrow(message);
});
