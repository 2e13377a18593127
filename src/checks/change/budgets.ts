import type { V1LabelSelector, V1Pod, V1PodDisruptionBudget } from "@kubernetes/client-node";
import { nameOf } from "../../model/objects.ts";
import { groupBy } from "../../util/values.ts";

export interface Obstacle {
  message: string;
  fix: string;
}

/** An empty selector takes every pod, and an absent one none. */
export function selects(selector: V1LabelSelector | undefined, labels: Record<string, string> = {}): boolean {
  if (!selector) return false;
  const { matchLabels = {}, matchExpressions = [] } = selector;
  return (
    Object.entries(matchLabels).every(([key, value]) => labels[key] === value) &&
    matchExpressions.every(({ key, operator, values }) => {
      const found = operator.endsWith("In") ? values?.some((value) => labels[key] === value) : key in labels;
      return operator.includes("Not") ? !found : found;
    })
  );
}

/** The disruption budgets that would make the API refuse to evict these pods. */
export function budgetObstacles(budgets: V1PodDisruptionBudget[], pods: V1Pod[]): Obstacle[] {
  // The API asks no budget about a pod that has not started or is shutting down.
  const guarded = pods
    .filter(({ metadata, status }) => status?.phase !== "Pending" && !metadata?.deletionTimestamp)
    .map((pod) => ({
      pod,
      under: budgets.filter(
        ({ metadata, spec }) =>
          metadata?.namespace === pod.metadata?.namespace && selects(spec?.selector, pod.metadata?.labels),
      ),
    }));
  const closed = budgets
    .filter(({ status }) => status?.disruptionsAllowed === 0 && status.currentHealthy > 0)
    .filter((budget) => guarded.some(({ under }) => under.includes(budget)))
    .map((budget) => ({
      message: `The disruption budget ${nameOf(budget)} allows no eviction, so its pods' nodes cannot be drained.`,
      fix: "Loosen it or add a replica. --force ends its pods regardless.",
    }));
  const overlaps = groupBy(
    guarded.filter(({ under }) => under.length > 1),
    ({ under }) => under.map(nameOf).join(),
  );
  const overlapping = [...overlaps.values()].map(([{ pod, under }, ...others]) => {
    const subject = others.length > 0 ? `${nameOf(pod)} and ${others.length} more are` : `${nameOf(pod)} is`;
    const names = under.map(({ metadata }) => metadata?.name).join(", ");
    return {
      message: `The pod ${subject} under ${under.length} disruption budgets (${names}), and Kubernetes evicts no pod that has more than one.`,
      fix: "Remove a budget or narrow its selector. --force ends such pods regardless.",
    };
  });
  return [...closed, ...overlapping];
}
