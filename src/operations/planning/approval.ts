import * as z from "zod";
import type { Cluster } from "../../model/cluster.ts";
import { idOf } from "../../model/objects.ts";
import type { StackName } from "../../model/state.ts";
import type { ObjectAction } from "../../stacks/change.ts";
import { isNodeGroup } from "../../stacks/traits.ts";
import type { Action } from "../../terraform/state.ts";
import { SlipwayError } from "../../util/errors.ts";
import { digest } from "../../util/values.ts";
import type { ObjectChange } from "./objects.ts";

const APPROVAL_FORMAT = 1;

const approvalSchema = z.object({
  format: z.literal(APPROVAL_FORMAT),
  cluster: z.string(),
  inputs: z.object({ config: z.string(), lock: z.string(), files: z.string() }),
  /** Each like `aws update aws_eks_cluster.main`. */
  actions: z.array(z.string()),
});

/** What a plan was made from, as hashes, and what it may do. It holds no value from the config or the state. */
export type Approval = z.output<typeof approvalSchema>;

/** One thing that a run may do, to a resource or to a Kubernetes object. */
export interface ApprovedAction {
  stack: StackName | "object";
  action: Action | ObjectAction;
  address: string;
}

function lineOf({ stack, action, address }: ApprovedAction): string {
  return `${stack} ${action} ${address}`;
}

function actionIn(line: string): ApprovedAction {
  const [, stack, action, address] = /^(\w+) (take over|\w+) (.*)$/s.exec(line) ?? [];
  return { stack, action, address } as ApprovedAction;
}

/** New objects are left out: a chart's depend on the cluster. */
export function objectActions(objects: ObjectChange[]): ApprovedAction[] {
  return objects
    .filter(({ action }) => action === "delete" || action === "take over")
    .map(({ action, object }) => ({ stack: "object", action, address: idOf(object) }));
}

export function approvalFor(
  { name, region, account, config, lock, attachments }: Cluster,
  actions: ApprovedAction[],
): Approval {
  const hash = (value: unknown): string => digest(value, 64);
  const sorted = (value: unknown): unknown =>
    JSON.stringify(value, (_, each) =>
      each?.constructor === Object
        ? Object.entries(each)
            .filter(([, inner]) => inner !== undefined)
            .sort()
        : each,
    );
  const inputs = {
    config: hash(config),
    lock: hash(sorted({ ...lock, id: undefined })),
    files: hash(attachments),
  };
  return { format: APPROVAL_FORMAT, cluster: `${account}/${region}/${name}`, inputs, actions: actions.map(lineOf) };
}

/** Throws unless `given` was made from the same inputs and allows all that `needed` does. */
export function requireApproved(given: unknown, needed: Approval): void {
  const fix = "Run `slipway plan` again, and have the new plan approved.";
  const { data: approved } = approvalSchema.safeParse(given);
  if (!approved) throw new SlipwayError("That is not an approval that this Slipway can read.", { fix });
  if (approved.cluster !== needed.cluster)
    throw new SlipwayError(`The approval is for ${approved.cluster}, not ${needed.cluster}.`, { fix });
  const names = { config: "config", lock: "lock", files: "content of the files that the config names" };
  const changed = (["config", "lock", "files"] as const).find(
    (input) => approved.inputs[input] !== needed.inputs[input],
  );
  if (changed) throw new SlipwayError(`The ${names[changed]} has changed since the plan was approved.`, { fix });
  requireWithin(approved.actions.map(actionIn), needed.actions.map(actionIn));
}

const ADJUSTING: Action[] = ["update", "import", "roll"];

/** What a later step or a second attempt may do as well. It may create what the first deleted in order to replace it. */
const ALSO_ALLOWS: Partial<Record<ApprovedAction["action"], Action[]>> = {
  create: ADJUSTING,
  import: ADJUSTING,
  update: ADJUSTING,
  replace: [...ADJUSTING, "create"],
};

export function requireWithin(approved: ApprovedAction[], needed: ApprovedAction[]): void {
  const permitted = new Set(
    approved.flatMap((each) =>
      [each.action, ...(ALSO_ALLOWS[each.action] ?? [])].map((action) => lineOf({ ...each, action })),
    ),
  );
  const mayDrain = approved.some(({ address }) => isNodeGroup(address ?? ""));
  const beyond = needed.filter((each) => !permitted.has(lineOf(each)) && !(each.action === "uncordon" && mayDrain));
  if (beyond.length === 0) return;
  throw new SlipwayError(
    `This would go beyond what was approved, so it stopped:\n  ${beyond.map(lineOf).join("\n  ")}`,
    {
      fix: "Something has changed since the plan was made. Plan again to see what.",
    },
  );
}
