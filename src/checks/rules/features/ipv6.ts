import type { EksCluster } from "../../../model/cluster.ts";
import { eksRule, error } from "../../rule.ts";

export const ipv6 = eksRule(
  "ipv6",
  "An IPv6 cluster has Linux nodes on Nitro, and none of the settings that only IPv4 has.",
  function* ({ config, nodeGroups }: EksCluster) {
    const { ipFamily, serviceCidr, cni } = config.network;
    if (ipFamily !== "ipv6") return;
    if (serviceCidr)
      yield error(
        ["network", "serviceCidr"],
        "EKS chooses an IPv6 cluster's service range itself.",
        "Remove serviceCidr.",
      );
    if (cni.customNetworking)
      yield error(
        ["network", "cni", "customNetworking"],
        "Custom networking does not work with IPv6.",
        "Remove it: pods use no IPv4 addresses here.",
      );
    if (cni.prefixDelegation === false)
      yield error(["network", "cni", "prefixDelegation"], "With IPv6, nodes always get prefixes.", "Remove it.");
    if (config.hybridNodes) yield error(["hybridNodes"], "Hybrid nodes need an IPv4 cluster.", "Use `ipFamily: ipv4`.");
    for (const { path, family, instanceTypes } of nodeGroups) {
      if (family === "windows")
        yield error([...path, "os"], "Windows nodes cannot join an IPv6 cluster.", "Use Linux, or `ipFamily: ipv4`.");
      const old = instanceTypes.find(({ hypervisor }) => hypervisor === "xen");
      if (old)
        yield error(
          [...path, "instanceTypes"],
          `${old.name} is not a Nitro type, which IPv6 needs.`,
          "Use a newer generation, such as m6i.",
        );
    }
  },
);
