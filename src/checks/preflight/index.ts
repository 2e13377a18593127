import type { Rule } from "../rule.ts";
import { addonValues, addonVersion } from "./addons.ts";
import { cannotSignIn, credentialsExpire, privateEndpoint, skipped } from "./caller.ts";
import { notOffered, overQuota } from "./capacity.ts";
import type { Preflight } from "./facts.ts";
import { customImage, missingReference, roleTrust, unusableKey } from "./references.ts";
import { endpointExists, loadBalancerSubnets, subnetAddresses, subnetRoute, vpcDns } from "./vpc.ts";

export const PREFLIGHT_RULES: Rule<Preflight>[] = [
  ...[cannotSignIn, privateEndpoint, credentialsExpire],
  ...[vpcDns, subnetRoute, subnetAddresses, endpointExists, loadBalancerSubnets],
  ...[notOffered, overQuota, addonVersion, addonValues],
  ...[missingReference, roleTrust, unusableKey, customImage, skipped],
];
