import { HOURLY } from "../../facts/prices.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { Charge } from "./charge.ts";

export function* hybridNodeCharges({ config: { hybridNodes } }: Cluster): Iterable<Charge> {
  if (hybridNodes) yield `hybrid nodes (up to $${HOURLY.hybridVcpu} a vCPU-hour) and the link to them`;
}
