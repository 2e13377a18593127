import * as z from "zod";
import type { PlannedChange } from "../../engine/messages.ts";
import { SlipwayError } from "../../util/errors.ts";
import type { Cluster } from "../../model/cluster.ts";
import type { StackName } from "../../model/state.ts";
import { digest } from "../../util/values.ts";
import { NODE_GROUP } from "./changes.ts";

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

export function actionLine(stack: StackName, { action, address }: Pick<PlannedChange, "action" | "address">): string {
  return `${stack} ${action} ${address}`;
}

export function approvalFor(
  { name, region, account, config, lock, attachments }: Cluster,
  actions: string[],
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
    lock: hash(sorted({ ...lock, imports: undefined, id: undefined })),
    files: hash(attachments),
  };
  return { format: APPROVAL_FORMAT, cluster: `${account}/${region}/${name}`, inputs, actions };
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
  requireWithin(approved.actions, needed.actions);
}

/**
 * What may be created or replaced may also be updated, as a later step or a second attempt will. A second attempt may
 * also create what the first deleted in order to replace it, and lift the cordons of its drain.
 */
export function requireWithin(allowed: string[], actions: string[]): void {
  const permitted = new Set(
    allowed.flatMap((line) => [
      line,
      line.replace(" replace ", " create "),
      ...(NODE_GROUP.test(line.replace(/.* /, "")) ? ["aws uncordon nodes"] : []),
      ...["update", "import", "roll"].map((action) => line.replace(/ (create|replace|import|update) /, ` ${action} `)),
    ]),
  );
  const beyond = actions.filter((line) => !permitted.has(line));
  if (beyond.length === 0) return;
  throw new SlipwayError(
    `This would go beyond what was approved, so it stopped:\n${beyond.map((line) => `  ${line}`).join("\n")}`,
    {
      fix: "Something has changed since the plan was made. Plan again to see what.",
    },
  );
}
