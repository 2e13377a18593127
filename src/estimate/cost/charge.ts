import { HOURS_PER_MONTH } from "../../facts/prices.ts";
import type { Cluster } from "../../model/cluster.ts";
import { formatPath, type Path } from "../../util/path.ts";
import { type Range, rangeOf } from "../capacity/range.ts";

export const CATEGORIES = ["control plane", "instances", "volumes", "network", "keys"] as const;
export type Category = (typeof CATEGORIES)[number];

/** One thing that AWS bills for, with the cluster at its smallest and at its largest. */
export interface CostLine {
  category: Category;
  /** Like `m7g.large` or `NAT gateways`. */
  item: string;
  /** The config key behind it, like `nodeGroups.general`. */
  path: string;
  quantity: Range;
  /** What `quantity` counts, where that is not the item itself. */
  unit?: string;
  rate: Range;
  per: "hour" | "month";
  monthly: Range;
}

/** A line, or in words something that is billed and cannot be known from the config. */
export type Charge = CostLine | string;
/** `today` is like `2027-01-31`. */
export type Pricer = (cluster: Cluster, today: string) => Iterable<Charge>;

interface Terms {
  path: Path;
  quantity?: number | Range;
  unit?: string;
  rate: number | Range;
}

export function rounded(dollars: number, decimals: number): number {
  return Math.round(dollars * 10 ** decimals) / 10 ** decimals || 0;
}

function billed(per: CostLine["per"], times: number): (category: Category, item: string, terms: Terms) => CostLine {
  return (category, item, terms) => {
    const [quantity, rate] = [rangeOf(terms.quantity ?? 1), rangeOf(terms.rate)];
    // Only sums are rounded to cents, so that fifty lines do not add up fifty roundings.
    const at = (end: keyof Range): number => rounded(quantity[end] * rate[end] * times, 6);
    const monthly = { min: at("min"), max: at("max") };
    return { category, item, path: formatPath(terms.path), quantity, unit: terms.unit, rate, per, monthly };
  };
}

export const hourly = billed("hour", HOURS_PER_MONTH);
export const monthly = billed("month", 1);
