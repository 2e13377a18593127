import { eksRule, error } from "../rule.ts";
import { isDnsLabel, nameFix } from "./kubernetes-names.ts";

const LIMIT = 5;

export const fargateProfile = eksRule(
  "fargate-profile",
  "A Fargate profile has private subnets, up to five selectors of up to five labels, and a name that EKS takes.",
  function* ({ fargateProfiles, network, config }) {
    for (const { path, name, selectors, subnets } of fargateProfiles) {
      if (/^eks-|\./.test(name))
        yield error(path, "A profile's name cannot start with eks- or have a dot.", "Rename it.");
      if (selectors.length > LIMIT)
        yield error(
          [...path, "selectors"],
          `EKS takes ${LIMIT} selectors, and these are ${selectors.length}.`,
          "Use a wildcard, or a second profile.",
        );
      for (const [index, { namespace, labels }] of selectors.entries()) {
        const at = [...path, "selectors", index];
        if (!isDnsLabel(namespace.replace(/[*?]/g, "x")))
          yield error(at, `No namespace can match ${namespace}.`, nameFix(namespace, 63));
        if (Object.keys(labels).length > LIMIT)
          yield error([...at, "labels"], `EKS takes ${LIMIT} labels in a selector.`, "Drop some.");
      }
      const open = subnets.find(({ tier }) => tier === "public");
      if (open)
        yield error(
          [...path, "subnets"],
          `Fargate runs only in private subnets, and ${open.key} is public.`,
          "Use private ones.",
        );
      if (subnets.length === 0 && (network.subnets.length > 0 || config.network.vpcId === "default"))
        yield error(
          path,
          "Fargate runs only in private subnets, and the network has none.",
          "Add some to `network.privateSubnets`.",
        );
    }
  },
);
