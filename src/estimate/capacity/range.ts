/** A figure with the cluster at its smallest and at its largest. */
export interface Range {
  min: number;
  max: number;
}

export function rangeOf(value: number | Range): Range {
  return typeof value === "number" ? { min: value, max: value } : { min: value.min, max: value.max };
}

export function spanOf(values: number[]): Range {
  return { min: Math.min(...values), max: Math.max(...values) };
}

export function times(range: Range, factor: number | Range): Range {
  const { min, max } = rangeOf(factor);
  return { min: range.min * min, max: range.max * max };
}

export function sumOf(ranges: Range[]): Range {
  return ranges.reduce((sum, { min, max }) => ({ min: sum.min + min, max: sum.max + max }), { min: 0, max: 0 });
}
