import { MAX_SKEW, minorOf } from "../../facts/versions.ts";
import { nameOf } from "../../model/objects.ts";
import { error, type RuleFinding } from "../rule.ts";
import { blocker } from "./proposal.ts";

const ADDRESSES_FOR_UPGRADE = 5;

export const upgradeBlocker = blocker(
  "upgrade-blocker",
  "An upgrade needs EKS's insights to pass, free addresses for the control plane, and no node too far behind.",
  function* ({ version, upgrade }) {
    const { insights = [], subnets = [], nodes = [] } = upgrade ?? {};
    const blocks = (message: string, fix: string): RuleFinding => error(["version"], message, fix);
    for (const { name, category, insightStatus } of insights)
      if (category === "UPGRADE_READINESS" && insightStatus?.status === "ERROR")
        yield blocks(
          `EKS's insight "${name}" fails: ${insightStatus.reason}`,
          "Fix it; the EKS console has the details.",
        );
    for (const { SubnetId, AvailableIpAddressCount: free = 0 } of subnets)
      if (free < ADDRESSES_FOR_UPGRADE)
        yield blocks(
          `${SubnetId} has ${free} free addresses, and the control plane needs ${ADDRESSES_FOR_UPGRADE} to upgrade.`,
          "Free some.",
        );
    for (const node of nodes) {
      const kubelet = node.status?.nodeInfo?.kubeletVersion ?? version;
      if (minorOf(version) + 1 - minorOf(kubelet) > MAX_SKEW)
        yield blocks(
          `The node ${nameOf(node)} runs ${kubelet}, and may be at most ${MAX_SKEW} minors behind.`,
          "Upgrade or remove it first.",
        );
    }
  },
);
