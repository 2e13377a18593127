import { expect, test } from "vitest";
import { clusterWith } from "../../test/support/cluster.ts";
import { MINIMAL } from "../../test/support/folder.ts";
import { compile } from "../api/offline.ts";
import { merge } from "../util/values.ts";

const actionsOf = ({ statements }) => statements.flatMap(({ Action }) => Action);

test("presets give a service account or a group's own role the rights of those controllers", async () => {
  const { identities, nodeGroups } = await clusterWith({
    serviceAccounts: { "dns/sync": { policyPresets: ["external-dns"] } },
    nodeGroups: {
      general: { policyPresets: ["cluster-autoscaler"] },
      plain: MINIMAL.nodeGroups.general,
    },
  });
  const { role } = identities.find(({ serviceAccount }) => serviceAccount === "sync");
  expect(actionsOf(role)).toContain("route53:ChangeResourceRecordSets");
  expect(actionsOf(nodeGroups[0].role)).toContain("autoscaling:SetDesiredCapacity");
  expect(actionsOf(nodeGroups[1].role)).toEqual([]);
});

test("pods reach the node's role only when the group says so", async () => {
  const hops = async (podsUseNodeRole) =>
    /hop_limit += (\d)/.exec(
      JSON.stringify(await compile(merge(MINIMAL, { nodeGroups: { general: { podsUseNodeRole } } }))),
    )[1];
  expect([await hops(undefined), await hops(true)]).toEqual(["1", "2"]);
});
