import type { Range } from "../estimate/capacity/range.ts";

// Intl would do this, but it takes longer to load than `check` takes to think.
export function figure(value: number, decimals = 0): string {
  return value.toFixed(decimals).replace(/^-?\d+/, (whole) => whole.replace(/\B(?=(\d{3})+$)/g, ","));
}

export function dollars(value: number, decimals = 2): string {
  return `$${figure(value, decimals)}`;
}

export function signedDollars(value: number): string {
  return `${value > 0 ? "+" : value < 0 ? "-" : ""}${dollars(Math.abs(value))}`;
}

/** Like `2–4`, or `2` when both ends read the same. */
export function span({ min, max }: Range, write: (value: number) => string = figure, between = "–"): string {
  return write(min) === write(max) ? write(min) : `${write(min)}${between}${write(max)}`;
}

export function share(part: number, whole: number): string {
  return `${Math.ceil((100 * part) / Math.max(whole, 1))}%`;
}
