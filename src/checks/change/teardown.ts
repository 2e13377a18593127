import { error, type Rule, rule } from "../rule.ts";
/** What would stop `down` half way, with the nodes already gone. */
export interface TeardownObstacles {
  deletionProtection?: boolean;
  /** Each like `The node group batch`. */
  dependants: string[];
}

export const TEARDOWN_RULES: Rule<TeardownObstacles>[] = [
  rule(
    "deletion-protection",
    "`down` does not start while the cluster has deletion protection.",
    function* ({ deletionProtection }) {
      if (deletionProtection)
        yield error(
          ["controlPlane", "deletionProtection"],
          "The cluster has deletion protection.",
          "Turn it off in the config, run `up`, and then `down`.",
        );
    },
  ),
  rule(
    "foreign-dependant",
    "`down` does not start while something that Slipway did not create needs the cluster or its VPC.",
    ({ dependants }) =>
      dependants.map((what) =>
        error(
          ["name"],
          `${what} is not Slipway's, and would block the teardown.`,
          "Remove it first. Nothing has been removed.",
        ),
      ),
  ),
];
