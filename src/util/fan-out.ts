import pLimit from "p-limit";

/** IAM and EKS throttle early. */
export const CALLS_AT_ONCE = 8;

/** `Promise.all` over a list that grows with the cluster. */
export function mapLimited<Item, Result>(items: Item[], work: (item: Item) => Promise<Result>): Promise<Result[]> {
  const limit = pLimit(CALLS_AT_ONCE);
  return Promise.all(items.map((item) => limit(work, item)));
}
