import type { RawFinding } from "../../config/finding.ts";
import { didYouMean } from "../../config/suggest.ts";
import type { Cluster } from "../../model/cluster.ts";
import { compileStacks } from "../../stacks/index.ts";
import { overriddenBy } from "../../stacks/overrides.ts";
import { Call, Reference, Template } from "../../terraform/expression.ts";
import { DeclaredTwice, type Stack } from "../../terraform/stack.ts";
import { SlipwayError } from "../../util/errors.ts";
import { formatPath } from "../../util/path.ts";
import { isRecord, sum } from "../../util/values.ts";
import { walk } from "../common.ts";
import { error, rule, unconfirmed } from "../rule.ts";

export interface Output {
  cluster: Cluster;
  stacks: Stack[];
}

const USER_DATA_LIMIT = 16_384;
const CERTIFICATE_BYTES = 1500;
const ADDRESS_BYTES = 100;
/** What EKS adds for a managed group: the endpoint, the certificate, labels and taints. */
const ADDED_BY_EKS = 2400;
const REFERENCE = /^[A-Za-z_][\w-]*(\.[\w*-]+|\[(\d+|\*|"[^"$%\\\n]*")\])+$/;

function renderedBytes(value: unknown): number {
  if (value instanceof Template) return sum(value.parts.map(renderedBytes));
  if (value instanceof Reference && value.path.includes("certificate")) return CERTIFICATE_BYTES;
  return typeof value === "string" ? Buffer.byteLength(value) : ADDRESS_BYTES;
}

export const userDataSize = rule(
  "user-data-size",
  "EC2 takes 16 KB of user data, counting what Slipway and EKS add.",
  function* ({ cluster, stacks: [aws] }: Output) {
    for (const { id, path, managed, image } of cluster.controlPlane.type === "eks" ? cluster.nodeGroups : []) {
      const data = aws?.resources.get(`aws_launch_template.${id}`)?.args.user_data;
      const bytes = data instanceof Call ? renderedBytes(data.args[0]) + (managed && !image ? ADDED_BY_EKS : 0) : 0;
      if (bytes > USER_DATA_LIMIT)
        yield error(
          [...path, "userData"],
          `With what the node needs to join, this comes to about ${bytes} bytes, and EC2 takes ${USER_DATA_LIMIT}.`,
          "Keep the bulk in S3 or in the image, and fetch it from a short script.",
        );
    }
  },
);

export const invalidOverride = rule(
  "invalid-override",
  "An override must name a generated resource, and its references must lead somewhere.",
  function* ({ cluster: { config }, stacks }: Output) {
    const addresses = stacks.flatMap(({ resources }) => [...resources.keys()]);
    const withoutHashes = addresses.map((address) => address.replace(/_[0-9a-f]{6}$/, ""));
    const listThem = "`slipway export` shows the addresses.";
    for (const [address, patch] of Object.entries(config.overrides)) {
      const path = ["overrides", address];
      if (overriddenBy(address, stacks).length === 0)
        yield {
          ...error(path, `There is no resource ${address}.`, didYouMean(address, withoutHashes, listThem)),
          atKey: true,
        };
      for (const key of Object.keys(patch).filter((each) => !/^[a-z_][a-z0-9_]*$/.test(each)))
        yield error(
          [...path, key],
          `No resource has an argument ${key}.`,
          "Use the provider's name for it, in snake_case.",
        );
      const references = [...walk(patch, path)].flatMap(([at, value]) => {
        if (at[2] === "depends_on" && !Array.isArray(value)) return [{ at, target: String(value) }];
        return isRecord(value) && typeof value.ref === "string" && Object.keys(value).length === 1
          ? [{ at, target: value.ref }]
          : [];
      });
      for (const { at, target } of references) {
        const resource = target.split(/[.[]/, 2).join(".");
        // The user's own files may declare anything.
        const declared =
          config.terraform || addresses.includes(resource) || /^(var|data|path|terraform)\./.test(target);
        if (!REFERENCE.test(target))
          yield error(at, `${target} is not a reference.`, "Write it like aws_kms_key.mine.arn.");
        else if (!declared)
          yield error(at, `There is no resource ${resource}.`, didYouMean(resource, addresses, listThem));
      }
    }
  },
);

export const nameClash = rule(
  "name-clash",
  "No two things may come out with the same resource address.",
  function* ({ address, first, second }: DeclaredTwice) {
    const other =
      formatPath(first.path) === formatPath(second.path) ? "Two things here" : `This and \`${formatPath(first.path)}\``;
    yield error(second.path, `${other} would both be ${address}.`, "Rename or remove one of them.");
  },
);

export const cannotCompile = rule(
  "cannot-compile",
  "The config must compile.",
  function* ({ key, message, fix = "" }: SlipwayError) {
    yield unconfirmed(key?.split(".") ?? [], message, fix);
  },
);

export const OUTPUT_RULES = [userDataSize, invalidOverride, nameClash, cannotCompile];

/** What only the compiled stacks show. A config that has errors already may not compile, and they say why. */
export function outputFindings(cluster: Cluster, hasErrors: boolean): RawFinding[] {
  try {
    const { aws, kubernetes } = compileStacks(cluster);
    return [userDataSize, invalidOverride].flatMap((each) => each.find({ cluster, stacks: [aws, kubernetes] }));
  } catch (error) {
    if (hasErrors) return [];
    if (error instanceof DeclaredTwice) return nameClash.find(error);
    if (error instanceof SlipwayError) return cannotCompile.find(error);
    throw error;
  }
}
