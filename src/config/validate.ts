import { formatPath, type Path } from "../util/path.ts";
import { isRecord, valueAt } from "../util/values.ts";
import { expectations, explain, type Issue, keyMeant, unknownKey } from "./explain.ts";
import type { RawFinding } from "./finding.ts";
import { asksForNothing, otherKind } from "./other-kind.ts";
import { type Config, schemaFor } from "./schema.ts";
import { fitsAt, holdsNames, keysAt } from "./shape.ts";

export interface Validated {
  /** Where there are problems, this is what is left without the parts that have them, if that makes a config. */
  config?: Config;
  problems: RawFinding[];
  dropped: Path[];
}

type TypedAt = (path: Path) => string | undefined;

const BOOLEANS: Record<string, boolean> = { yes: true, on: true, true: true, no: false, off: false, false: false };

/**
 * Checks data against the schema. YAML guesses types without knowing ours, so where its guess is all that is wrong
 * (`version: 1.30`, `ssm: yes`, an empty section), the value is read again as it was meant. This changes `data`.
 */
export function validate(data: unknown, typedAt: TypedAt): Validated {
  const problems: RawFinding[] = [];
  const dropped: Path[] = [];
  const wrong = new Set<string>();
  const selfManaged = valueAt(data, ["controlPlane", "type"]) === "self-managed";

  /** A misspelt key is taken for the one that it is near, so that this is not reported as missing too. */
  function fixKey(path: Path, key: string): void {
    const [section, meant] = [valueAt(data, path) as Record<string, unknown>, keyMeant(path, key)];
    if (keysAt(path).includes(key)) {
      const at = [...path, key];
      const value = booleanIn(section[key]) ?? section[key];
      if (value !== null && !(selfManaged && asksForNothing(at, value))) problems.push(otherKind(at, selfManaged));
      delete section[key];
      return;
    }
    problems.push(unknownKey(path, key));
    if (meant && !(meant in section)) section[meant] = section[key];
    dropped.push([...path, meant ?? key]);
    wrong.add([...path, meant].join());
    delete section[key];
  }

  function explained(issue: Issue): RawFinding {
    const isForEks = selfManaged && issue.input !== undefined && fitsAt(issue.path, issue.input);
    if (isForEks) return otherKind(issue.path as Path, true);
    // Each kind's schema has only its own `type`.
    return explain(
      formatPath(issue.path as Path) === "controlPlane.type"
        ? ({ ...issue, values: ["eks", "self-managed"] } as Issue)
        : issue,
    );
  }

  for (;;) {
    const result = schemaFor(data).safeParse(data, { reportInput: true });
    if (result.success) return { config: result.data, problems, dropped };
    const issues = result.error.issues.flatMap((issue) => narrow(issue, []));
    if (issues.filter((issue) => reread(issue, data, typedAt)).length > 0) continue;
    const strays = issues.flatMap((issue) => (issue.code === "unrecognized_keys" ? [issue] : []));
    for (const { path, keys } of strays) for (const key of keys) fixKey(path as Path, key);
    if (strays.length > 0) continue;

    problems.push(...issues.filter(({ path }) => !wrong.has(path.join())).map(explained));
    const gaps = issues.map(({ path }) => entryAround(data, path as Path));
    if (gaps.some(({ length }) => length === 0)) return { problems, dropped };
    for (const gap of gaps) {
      delete (valueAt(data, gap.slice(0, -1)) as Record<string, unknown> | undefined)?.[String(gap.at(-1))];
      dropped.push(gap);
      wrong.add(gap.join());
    }
  }
}

/** The nearest key that is there to be removed. Removing an item of a list would renumber the others. */
function entryAround(data: unknown, path: Path): Path {
  const parent = valueAt(data, path.slice(0, -1));
  return path.length === 0 || (isRecord(parent) && Object.hasOwn(parent, String(path.at(-1))))
    ? path
    : entryAround(data, path.slice(0, -1));
}

/** Of a union's branches, keeps the findings of the one that the value was evidently meant for. */
function narrow(issue: Issue, parent: PropertyKey[]): Issue[] {
  const path = [...parent, ...issue.path];
  if (issue.code !== "invalid_union") return [{ ...issue, path }];
  const wrongKind = (each: Issue): boolean =>
    each.path.length === 0 && (each.code === "invalid_type" || each.code === "invalid_value");
  const [meant] = issue.errors.filter((branch) => !branch.some(wrongKind)).sort((a, b) => a.length - b.length);
  return meant && booleanMeant(issue) === undefined && numberMeant(issue) === undefined
    ? meant.flatMap((each) => narrow(each, path))
    : [{ ...issue, path }];
}

function booleanIn(value: unknown): boolean | undefined {
  const word = typeof value === "string" ? value.toLowerCase() : "";
  return Object.hasOwn(BOOLEANS, word) ? BOOLEANS[word] : undefined;
}

function booleanMeant(issue: Issue): boolean | undefined {
  return expectations(issue).some((each) => each.endsWith("false")) ? booleanIn(issue.input) : undefined;
}

function numberMeant(issue: Issue): number | undefined {
  const digits = typeof issue.input === "string" && /^\d{1,9}$/.test(issue.input);
  return digits && expectations(issue).includes("a number") ? Number(issue.input) : undefined;
}

function reread(issue: Issue, data: unknown, typedAt: TypedAt): boolean {
  const [section, key] = [issue.path.slice(0, -1), issue.path.at(-1)];
  const parent = valueAt(data, section) as Record<PropertyKey, unknown> | undefined;
  if (!parent || key === undefined || !["invalid_type", "invalid_value", "invalid_union"].includes(issue.code))
    return false;
  const value = parent[key];
  const expected = expectations(issue);
  const meant = booleanMeant(issue) ?? numberMeant(issue);
  const takesText = expected.includes("text") && !expected.includes("a number");
  if (value === null && isRecord(parent)) {
    // An empty entry such as `metrics-server:` names a thing, while an empty section says nothing.
    if (holdsNames(section) && expected.includes("a map")) parent[key] = {};
    else if (holdsNames(section) && takesText && typedAt(issue.path as Path) === "") parent[key] = "";
    else delete parent[key];
  } else if (meant !== undefined) parent[key] = meant;
  else if (takesText && (typeof value === "number" || (typeof value === "boolean" && issue.code === "invalid_type")))
    parent[key] = typedAt(issue.path as Path) ?? String(value);
  else return false;
  return true;
}
