import { closest, distance } from "fastest-levenshtein";

/** The known name that `typed` is most likely a typo of, if any is near enough. */
export function nearest(
  typed: string,
  known: readonly string[],
  typos: number = Math.max(2, typed.length / 4),
): string | undefined {
  if (known.length === 0) return undefined;
  const wanted = typed.toLowerCase();
  const lower = known.map((name) => name.toLowerCase());
  const swapped = lower.find((name) => name.length === wanted.length && isSwap(wanted, name));
  if (swapped && !lower.includes(wanted)) return known[lower.indexOf(swapped)];
  const best = closest(wanted, lower);
  return distance(wanted, best) <= typos ? known[lower.indexOf(best)] : undefined;
}

/** Two neighbouring letters changed places: one typo, though it counts as two edits. */
function isSwap(a: string, b: string): boolean {
  const at = [...a].findIndex((letter, index) => letter !== b[index]);
  return at >= 0 && b === `${a.slice(0, at)}${a[at + 1]}${a[at]}${a.slice(at + 2)}`;
}

export function didYouMean(typed: string, known: readonly string[], otherwise: string): string {
  const meant = nearest(typed, known);
  return meant ? `Did you mean ${meant}?` : otherwise;
}
