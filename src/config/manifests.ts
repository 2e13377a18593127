import { posix } from "node:path";
import { isRecord, valueAt } from "../util/values.ts";
import { type FileFinding, fileError, type Listing, skippedFile } from "./folder.ts";
import { documentsIn, UnreadableError } from "./manifest-documents.ts";

export interface Objects {
  objects: Record<string, unknown>[];
  findings: FileFinding[];
}

const MANIFEST = /^$|\.(ya?ml|json)$/i;
const OTHER_TOOLS = /^\.([#_]|gitlab-ci|kube-linter|pre-commit|sops|yamllint)/;
const RESTORE = "Restore what it held. If its objects are meant to go, remove it.";

/** The objects in a file or folder. What is not read gets deleted from the cluster, so nothing is skipped in silence. */
export function objectsInFolder({ files, hidden, emptyFolders }: Listing, shown: string): Objects {
  const named = (file: string): string => posix.join(shown, file);
  const read = Object.entries(files).map(([file, bytes]) =>
    MANIFEST.test(file) ? objectsInFile(bytes, named(file)) : nothing(...otherFile(bytes, named(file))),
  );
  const objects = read.flatMap((each) => each.objects);
  const findings = [
    ...read.flatMap((each) => each.findings),
    // As a git submodule is, until it is checked out.
    ...emptyFolders
      .filter(Boolean)
      .map((name) => fileError("empty-file", `${named(name)} is an empty folder.`, RESTORE)),
    ...hidden
      .filter((file) => MANIFEST.test(file) && !OTHER_TOOLS.test(posix.basename(file)))
      .map((file) => skippedFile(`${named(file)} is hidden, so it is not read.`, "If it is a manifest, rename it.")),
  ];
  if (objects.length > 0 || findings.some(({ severity }) => severity === "error")) return { objects, findings };
  const fix = "Restore its .yaml, .yml or .json manifests. If their objects are meant to go, remove this entry.";
  return nothing(fileError("empty-file", `${shown} has no Kubernetes objects.`, fix));
}

/** The objects in documents, with lists written out. */
export function objectsIn(documents: unknown[], shown: string): Objects {
  const all = documents.flatMap(withoutLists);
  const fixes = all.map(fixFor);
  const message = `${shown} holds something that is not a valid Kubernetes object.`;
  return {
    objects: all.filter((_, index) => !fixes[index]) as Objects["objects"],
    findings: [...new Set(fixes)].flatMap((fix) => (fix ? [fileError("invalid-manifest", message, fix)] : [])),
  };
}

function nothing(...findings: FileFinding[]): Objects {
  return { objects: [], findings };
}

function objectsInFile(bytes: Uint8Array, shown: string): Objects {
  try {
    const read = objectsIn(
      documentsIn(bytes).flatMap((document) => document ?? []),
      shown,
    );
    if (read.objects.length > 0 || read.findings.length > 0) return read;
  } catch (error) {
    if (!(error instanceof UnreadableError)) throw error;
    return nothing(fileError("invalid-manifest", `${shown}: ${error.message}`, "Fix the file."));
  }
  // People comment a file out on purpose, while a generator that fails leaves a blank one.
  const text = new TextDecoder().decode(bytes);
  return text.includes("#") && text.replace(/#.*|^---/gm, "").trim() === ""
    ? nothing(
        skippedFile(`${shown} has only comments.`, "Any objects that it had are deleted. If that is meant, remove it."),
      )
    : nothing(fileError("empty-file", `${shown} has no Kubernetes objects.`, RESTORE));
}

function otherFile(bytes: Uint8Array, shown: string): FileFinding[] {
  if (/\.(md|rst|adoc)$/i.test(shown) || !/^apiVersion:|"apiVersion":/m.test(new TextDecoder().decode(bytes)))
    return [];
  const message = `${shown} looks like a manifest, but only .yaml, .yml and .json files are read.`;
  return [skippedFile(message, "Rename it, or move it out of the folder.")];
}

/** To kubectl, whatever has `items` is a list. The API leaves the kind out of the items of one like ConfigMapList. */
function withoutLists(document: unknown): unknown[] {
  if (!isRecord(document)) return [document];
  const { apiVersion, kind, items = kind === "List" ? [] : undefined } = document;
  if (items !== null && !Array.isArray(items)) return [document];
  const implied = { apiVersion, kind: typeof kind === "string" && kind.replace(/List$/, "") };
  return (items ?? []).flatMap((item) =>
    withoutLists(isRecord(item) && !item.kind && !item.apiVersion ? { ...item, ...implied } : item),
  );
}

/** What keeps a value from being an object that Kubernetes takes. */
function fixFor(object: unknown): string | undefined {
  const isText = (value: unknown): boolean => typeof value === "string";
  const [name, namespace, ...maps] = ["name", "namespace", "labels", "annotations"].map((key) =>
    valueAt(object, ["metadata", key]),
  );
  if (![valueAt(object, ["apiVersion"]), valueAt(object, ["kind"]), name].every((value) => value && isText(value)))
    return "Give every object an apiVersion, a kind and a metadata.name, as text.";
  if (!isText(namespace ?? "")) return `Put the namespace of ${name} in quotes.`;
  if (!maps.every((map) => map == null || (isRecord(map) && Object.values(map).every(isText))))
    return `Put the values of the labels and annotations of ${name} in quotes.`;
  return undefined;
}
