import type { Problem } from "../../config/finding.ts";
import { idOf, titleOf } from "../../model/objects.ts";
import { groupBy } from "../../util/values.ts";
import type { Change } from "./changes.ts";
import { refusal } from "../../checks/change/impossible.ts";
import type { Rendered } from "../observe/render.ts";
import type { Workloads } from "../observe/workloads.ts";
import { contestedObjects, type Holder, type ObjectChange } from "./objects.ts";

const MOST_DRIFT_NAMED = 5;

function bare({ address, label, key }: Holder, action: Change["action"]): Change {
  return { stack: "kubernetes", address, action, label, key, details: [], drift: [], restartsNodes: false };
}

/** The engine's changes, corrected by what happens to each object and with those objects named. */
export function workloadChanges(planned: Change[], workloads: Workloads, targets: string[] | undefined): Change[] {
  const { objects, holdings, foreign, drift } = workloads;
  const lettingGo = new Set(
    objects.flatMap(({ from }) => from.filter(({ release }) => !release).map(({ address }) => address)),
  );
  const takingOver = new Set(
    objects.filter(({ action }) => action === "take over").map(({ holder }) => holder.address),
  );
  const corrected = planned.flatMap((change): Change[] => {
    const { address, action } = change;
    if (action === "delete" && lettingGo.has(address)) return [{ ...change, action: "forget" }];
    // Any other import only brings the state up to date.
    return action === "import" && !takingOver.has(address) ? [] : [change];
  });
  const implicit = holdings.after
    .filter(({ address }) => !corrected.some((change) => change.address === address))
    .filter((holder) => {
      const drifted = drift.get(holder.address)?.lines.length && (targets?.includes(holder.address) ?? true);
      return drifted || objects.some((each) => each.holder === holder && isShown(each));
    });
  const changes = [
    ...foreign.map(({ holder }) => bare(holder, "import")),
    ...corrected,
    ...implicit.map((holder) => bare(holder, "update")),
  ];
  const shown = groupBy(objects.filter(isShown), ({ holder }) => holder.address);
  return changes.map((change, index) => {
    if (changes.findIndex(({ address }) => address === change.address) < index) return change;
    return {
      ...change,
      drift: [...change.drift, ...(drift.get(change.address)?.lines.slice(0, MOST_DRIFT_NAMED) ?? [])],
      objects: shown.get(change.address)?.map(({ action, object, from }) => ({
        action: action === "move" && from.length === 0 ? "change" : action,
        name: titleOf(object),
        from: action === "move" ? from[0]?.label : undefined,
      })),
    };
  });
}

/** Nothing happens to a borrowed object by being borrowed, and a resource that is one new object names it already. */
function isShown({ action, holder, from }: ObjectChange): boolean {
  return holder.release !== undefined || !(action === "add" || (action === "move" && from.length === 0));
}

/** What an approval must allow beyond the resources. New objects are left out: a chart's depend on the cluster. */
export function objectLines(objects: ObjectChange[]): string[] {
  return objects
    .filter(({ action }) => action === "delete" || action === "take over")
    .map(({ action, object }) => `object ${action} ${idOf(object)}`);
}

export function workloadFindings({ holdings }: Workloads, rendered: Rendered): Problem[] {
  const contested = contestedObjects(holdings).map(([object, first, second]) =>
    refusal(
      "duplicate-object",
      second.key,
      `${titleOf(object)} is in both ${first.label} and ${second.label}.`,
      "Keep one of them.",
    ),
  );
  const unrendered = holdings.after.flatMap(({ address, key }): Problem[] => {
    const reason = rendered.get(address);
    if (typeof reason !== "string") return [];
    const message = `This chart does not render ahead of its install, so the plan cannot name its objects: ${reason}`;
    const fix =
      "If that is a mistake, fix it. Otherwise go on: no claim, volume, namespace or CRD that it drops is deleted.";
    return [{ ...refusal("unrendered-chart", key, message, fix), severity: "warning" }];
  });
  return [...contested, ...unrendered];
}
