import { VOLUMES, type VolumePrices } from "../../facts/prices.ts";
import type { Machine } from "../../model/node-image.ts";
import type { Path } from "../../util/path.ts";
import { type Range, spanOf, times } from "../capacity/range.ts";
import { type Category, type Charge, hourly, monthly } from "./charge.ts";

export const SPOT_DISCOUNT = "the spot discount (spot instances are counted at on-demand prices)";

interface PricedMachines {
  path: Path;
  quantity: Range;
}

export interface Volume {
  type: keyof typeof VOLUMES;
  size: number;
  iops?: number;
  throughput?: number;
}

/** Of several types, the cheapest counts for the minimum and the dearest for the maximum. */
export function* instanceCharges(
  category: Category,
  types: Machine[],
  fleet: PricedMachines,
  note = "",
): Iterable<Charge> {
  const priced = types.filter(({ usdPerHour }) => usdPerHour);
  for (const type of types) if (!priced.includes(type)) yield `${type.name} instances, whose price is not in the table`;
  if (priced.length === 0) return;
  const item = `${priced[0]?.name}${priced.length > 1 ? ` or ${priced.length - 1} more` : ""}${note}`;
  yield hourly(category, item, { ...fleet, rate: spanOf(priced.map(({ usdPerHour = 0 }) => usdPerHour)) });
}

/** One such volume for each machine of the fleet. */
export function* volumeCharges({ type, size, ...speed }: Volume, { path, quantity }: PricedMachines): Iterable<Charge> {
  const prices: VolumePrices = VOLUMES[type];
  yield monthly("volumes", `${type} volumes`, { path, quantity: times(quantity, size), unit: "GiB", rate: prices.gib });
  for (const [measure, unit] of [
    ["iops", "IOPS"],
    ["throughput", "MiB/s"],
  ] as const) {
    for (const [index, [from, rate]] of prices[measure].entries()) {
      const amount = Math.min(speed[measure] ?? 0, prices[measure][index + 1]?.[0] ?? Infinity) - from;
      const item = `${type} ${unit}${from > 0 ? ` above ${from}` : ""}`;
      if (amount > 0) yield monthly("volumes", item, { path, quantity: times(quantity, amount), unit, rate });
    }
  }
}
