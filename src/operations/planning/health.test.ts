import { expect, test } from "vitest";
import { node } from "../../../test/support/nodes.ts";
import { schedulingIssues } from "./health.ts";

const annotations = { "slipway/cordoned": "true" };
const member = node("member", { taints: [{ key: "node-role.kubernetes.io/control-plane" }] });
const fargate = node("fargate", { labels: { "eks.amazonaws.com/compute-type": "fargate" } });
const theirs = node("theirs", { cordonedBy: "kubectl" });

test.each([
  ["our cordon", [node("a", { annotations, cordonedBy: "slipway" }), node("b")], false, ["left a cordoned"]],
  ["someone else's cordon", [theirs, node("b")], false, []],
  ["our mark, uncordoned since", [node("a", { annotations })], false, []],
  ["our mark, cordoned anew", [node("a", { annotations, cordonedBy: "kubectl" }), node("b")], false, []],
  ["a node that we have ended", [node("a", { cordonedBy: "slipway" }), node("b")], false, []],
  ["no usable node", [theirs, node("b", { ready: false })], false, ["1 cordoned, 1 not Ready"]],
  ["only the control plane is open", [theirs, member], false, ["1 cordoned, 0 not Ready"]],
  ["only Fargate is open", [theirs, fargate], true, ["1 cordoned"]],
  ["no workers", [member], false, ["no worker nodes"]],
  ["no workers until a pod needs one", [], true, []],
])("%s", (_, nodes, onDemand, expected) => {
  expect(schedulingIssues(nodes, onDemand)).toEqual(expected.map((text) => expect.stringContaining(text)));
});
