import type { Path } from "../util/path.ts";
import { isRecord, mapValues } from "../util/values.ts";
import type { RawFinding } from "./finding.ts";
import { goScalar } from "./go-scalars.ts";
import { holdsNames } from "./shape.ts";
import { SWITCH, type Tree } from "./yaml.ts";

export interface Reread {
  data: unknown;
  /** Where a bare word like `no` stays text, though Helm and kubectl would read a boolean. */
  ambiguous: Path[];
}

/** A config's data, with inline manifests, `values` and `spec` read as Helm and kubectl would read them. */
export function withKubernetesParts(root: Tree): Reread {
  const ambiguous: Path[] = [];

  function scalar({ data, typed = "" }: Tree, path: Path): unknown {
    const value = goScalar(typed);
    if (typeof value === "boolean" && typeof data === "string") {
      if (SWITCH.test(String(path.at(-1)))) return value;
      ambiguous.push(path);
    }
    if (typeof value === "bigint" && inManifest(path)) return value;
    // As text, an account id keeps its zeros, and a long number the digits that Helm would round.
    return typeof value === "number" && Math.abs(value) <= Number.MAX_SAFE_INTEGER && !/^0\d{11}$/.test(typed)
      ? value
      : data;
  }

  function read(tree: Tree, path: Path, inside: boolean): unknown {
    const child = (step: string | number): unknown =>
      read(tree.children.get(String(step)) as Tree, [...path, step], inside || startsPart([...path, step]));
    if (Array.isArray(tree.data)) return tree.data.map((_, index) => child(index));
    if (isRecord(tree.data)) return mapValues(tree.data, (_, key) => child(key));
    return inside && tree.plain ? scalar(tree, path) : tree.data;
  }

  return { data: read(root, [], false), ambiguous };
}

export function ambiguousValue(path: Path, word: string): RawFinding {
  const message = `${word} stays text here, where Helm and kubectl would read ${goScalar(word)}.`;
  return { rule: "ambiguous-value", severity: "warning", path, message, fix: `Write ${goScalar(word)}, or "${word}".` };
}

export function inManifest(path: Path): boolean {
  return path[0] === "manifests" && typeof path[1] === "number" && path.length > 2;
}

function startsPart(path: Path): boolean {
  if (inManifest(path)) return true;
  return /^(values|spec)$/.test(String(path.at(-1))) && holdsNames(path) && !holdsNames(path.slice(0, -1));
}
