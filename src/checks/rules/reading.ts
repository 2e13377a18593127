import type { Cluster } from "../../model/cluster.ts";
import { rule } from "../rule.ts";

/** The loader finds these. As rules they stop nothing, and `ignoreWarnings` knows them. */
export const READING_RULES = Object.entries({
  "skipped-file": "A file that may be meant for the cluster, but adds nothing to it, is named.",
  "ambiguous-value": "A bare `yes` or `no` that stays text, where Helm and kubectl would read a boolean, needs quotes.",
}).map(([name, about]) =>
  rule(name, about, ({ attachments }: Cluster) => attachments.warnings.filter((each) => each.rule === name)),
);
