import { QUOTAS, type QuotaName } from "../../facts/quotas.ts";
import type { Path } from "../../util/path.ts";
import { unique } from "../../util/values.ts";
import { listed } from "../common.ts";
import { error, rule, warning } from "../rule.ts";
import type { Preflight } from "./facts.ts";

export const notOffered = rule(
  "not-offered",
  "Each zone of a new node group must offer one of its instance types.",
  function* ({ work, facts: { offerings } }: Preflight) {
    if (!offerings) return;
    for (const { path, instanceTypes, subnets } of work.newMachines) {
      const isGroup = path[0] === "nodeGroups";
      const at = [...path, isGroup ? "instanceTypes" : "instanceType"];
      const names = instanceTypes.map(({ name }) => name);
      const zones = unique(subnets.flatMap(({ zone }) => zone?.name ?? []));
      const good = zones.filter((zone) => names.some((name) => offerings[name]?.includes(zone)));
      const bad = zones.filter((zone) => !good.includes(zone));
      const useless = names.filter((name) => !zones.some((zone) => offerings[name]?.includes(zone)));
      if (bad.length > 0)
        yield error(
          at,
          `AWS offers no ${listed(names, "or")} in ${listed(bad)}.`,
          isGroup && good.length > 0
            ? `Add another type, or set the group's \`zones: [${good.join(", ")}]\`.`
            : "Choose another type.",
        );
      else if (useless.length > 0)
        yield warning(at, `None of the group's zones offers ${listed(useless, "or")}.`, "Remove it.");
    }
  },
);

const ADVICE: Record<QuotaName, [Path, string]> = {
  addresses: [["network", "nat"], "Release some, use `nat: single`"],
  vpcs: [["network"], "Use an existing VPC"],
  nodeGroups: [["nodeGroups"], "A group that is being replaced counts twice. Merge some"],
  onDemandVcpus: [["nodeGroups"], "Start with fewer nodes"],
  spotVcpus: [["nodeGroups"], "Start with fewer nodes"],
};

export const overQuota = rule(
  "over-quota",
  "The account's quotas must have room for the new VPC, addresses, node groups and vCPUs.",
  function* ({ work: { demand }, facts: { quotas = {} } }: Preflight) {
    for (const [key, { limit, used }] of Object.entries(quotas)) {
      const quota = key as QuotaName;
      const [{ name, service, code }, [path, advice]] = [QUOTAS[quota], ADVICE[quota]];
      if (demand[quota] > 0 && used + demand[quota] > limit)
        yield error(
          path,
          `This takes ${demand[quota]} more ${name}, and ${used} of the quota of ${limit} are in use.`,
          `${advice}, or ask AWS to raise the ${service} quota ${code}.`,
        );
    }
  },
);
