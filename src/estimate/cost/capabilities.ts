import { CAPABILITIES } from "../../facts/prices.ts";
import type { Cluster } from "../../model/cluster.ts";
import { type Charge, hourly } from "./charge.ts";

export function* capabilityCharges({ config: { capabilities } }: Cluster): Iterable<Charge> {
  for (const [name, { title, base, each, manages }] of Object.entries(CAPABILITIES)) {
    if (!capabilities?.[name as keyof typeof CAPABILITIES]) continue;
    yield hourly("control plane", `${title} capability, as in us-east-2`, { path: ["capabilities", name], rate: base });
    yield `${manages} ($${each} an hour each)`;
  }
}
