import type * as z from "zod";
import { DEFAULT_VERSION } from "../facts/versions.ts";
import { formatPath, type Path } from "../util/path.ts";
import { isRecord } from "../util/values.ts";
import type { RawFinding } from "./finding.ts";
import { descriptionAt, keysAt } from "./shape.ts";
import { nearest } from "./suggest.ts";

export type Issue = z.core.$ZodIssue;

const KINDS: Record<string, string> = {
  string: "text",
  int: "a whole number",
  number: "a number",
  boolean: "true or false",
  array: "a list",
  object: "a map",
  record: "a map",
};

/** What to write for the keys that have no default, by their paths without names and indexes. */
const EXAMPLES: Record<string, string> = {
  name: "name: shop",
  region: "region: us-west-2",
  version: `version: "${DEFAULT_VERSION}"`,
  controlPlane: "controlPlane: { publicAccess: [1.2.3.4/32] }` with your own address, or `publicAccess: false",
  "controlPlane.publicAccess": "publicAccess: [1.2.3.4/32]` with your own address, or `publicAccess: false",
  access: 'access: [{ principal: "arn:aws:iam::111122223333:role/platform", policies: [ClusterAdmin] }]',
  "access.principal": "principal: arn:aws:iam::111122223333:role/platform",
  "nodeGroups.instanceTypes": "instanceTypes: [m7g.large]",
  "nodeGroups.min": "min: 2",
  "nodeGroups.max": "max: 4",
  "fargateProfiles.selectors": "selectors: [my-namespace]",
};

/** What other tools call our keys. */
const SYNONYMS: Record<string, string> = {
  clusterName: "name",
  kubernetesVersion: "version",
  vpc: "network",
  availabilityZones: "zones",
  managedNodeGroups: "nodeGroups",
  minSize: "min",
  maxSize: "max",
  desiredSize: "desired",
  desiredCapacity: "desired",
  capacityType: "capacity",
  spot: "capacity",
  volumeSize: "diskSize",
  volumeType: "diskType",
  ami: "image",
  amiFamily: "os",
  amiType: "imageType",
};

export function expectations(issue: Issue): string[] {
  if (issue.code === "invalid_union") return issue.errors.flat().flatMap(expectations);
  if (issue.code === "invalid_value") return issue.values.map(String);
  return issue.code === "invalid_type" ? [KINDS[issue.expected] ?? issue.expected] : [];
}

export function keyMeant(path: Path, key: string): string | undefined {
  const known = keysAt(path);
  return known.find((each) => each === SYNONYMS[key]) ?? nearest(key, known, sectionWith(path, key) ? 1 : undefined);
}

/** A key that is only indented wrongly belongs a level or two up, or in one of the sections here. */
function sectionWith(path: Path, key: string): Path | undefined {
  const sections = [...keysAt(path).map((section) => [...path, section]), path.slice(0, -1), path.slice(0, -2)];
  return sections.find((section) => keysAt(section).includes(key));
}

function problem(rule: string, path: Path, message: string, fix: string): RawFinding {
  return { rule, severity: "error", path, message, fix };
}

export function unknownKey(path: Path, key: string): RawFinding {
  const known = keysAt(path);
  const meant = keyMeant(path, key);
  const elsewhere = sectionWith(path, key);
  const fix = meant
    ? `Did you mean ${meant}?`
    : elsewhere
      ? `It belongs ${elsewhere.length > 0 ? `under ${formatPath(elsewhere)}` : "at the top level"}.`
      : `Its keys are ${known.join(", ")}.`;
  return {
    ...problem("unknown-key", [...path, key], `${formatPath(path) || "The config"} has no key ${key}.`, fix),
    atKey: true,
  };
}

export function explain(issue: Issue): RawFinding {
  const path = issue.path as Path;
  const name = formatPath(path);
  const expected = [...new Set(expectations(issue))];
  if (issue.input === undefined) {
    const example = EXAMPLES[path.length > 1 ? `${path[0]}.${path.at(-1)}` : name];
    const fix = example ? `Add \`${example}\`.` : `Add it, as ${expected.join(" or ")}. ${descriptionAt(path) ?? ""}`;
    return problem("missing-key", path, `${name} is missing.`, fix.trim());
  }
  const actual = Array.isArray(issue.input)
    ? "this list"
    : isRecord(issue.input)
      ? "this map"
      : JSON.stringify(issue.input).slice(0, 200);
  if (issue.code === "invalid_key")
    return {
      ...problem("invalid-value", path, `${actual} cannot be a name here.`, `It ${requirement(issue)}.`),
      atKey: true,
    };
  return problem(
    "invalid-value",
    path,
    `${name} cannot be ${actual}.`,
    expected.length > 0 ? choices(issue, expected) : `It ${requirement(issue)}.`,
  );
}

function choices({ input }: Issue, expected: string[]): string {
  const meant =
    typeof input === "string" &&
    nearest(
      input,
      expected.filter((each) => !Object.values(KINDS).includes(each)),
    );
  if (meant) return `Did you mean ${meant}?`;
  if (typeof input === "string" && expected.includes("a list") && !expected.includes("a number"))
    return `Give a list, like [${input.slice(0, 200)}].`;
  return `Use ${expected.join(" or ")}.`;
}

function requirement(issue: Issue): string {
  if (issue.code === "invalid_key") return issue.issues.map(requirement).join(" and ");
  if (issue.code !== "too_small" && issue.code !== "too_big") return issue.message;
  const bound = issue.code === "too_small" ? `at least ${issue.minimum}` : `at most ${issue.maximum}`;
  if (issue.origin === "array") return `must list ${bound}`;
  if (issue.origin !== "string") return `must be ${bound}`;
  return bound === "at least 1" ? "must not be empty" : `must have ${bound} characters`;
}
