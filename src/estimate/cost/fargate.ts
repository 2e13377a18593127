import { HOURLY } from "../../facts/prices.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Charge } from "./charge.ts";

export function* fargateCharges({ fargateProfiles = [] }: Cluster): Iterable<Charge> {
  if (fargateProfiles.length > 0)
    yield `Fargate pods ($${HOURLY.fargateVcpu} a vCPU-hour and $${HOURLY.fargateGib} a GiB-hour)`;
}
