import { posix, resolve } from "node:path";
import type { Path } from "../util/path.ts";
import type { RawFinding } from "./finding.ts";
import { type FileFinding, type Folder, fileError, type Listing, readFolder, skippedFile } from "./folder.ts";
import { objectsIn, objectsInFolder } from "./manifests.ts";
import type { Config } from "./schema.ts";
import { isLocalChart } from "./workloads.ts";

export type { Folder };

export interface Manifest {
  path: Path;
  /** An integer that a number would round is a bigint, so write it with `manifestText`. */
  object: Record<string, unknown>;
}

/** The other files that a config names, read once so that all that follows is pure. */
export interface Attachments {
  manifests: Manifest[];
  /** Local charts, by the path that the config gives. */
  charts: Record<string, Folder>;
  terraform: Folder;
  /** What only reading shows, kept for the rules to report. */
  warnings: RawFinding[];
}

const BACKEND =
  /^\s*terraform\s*\{(?:(?!^\}).)*?^\s*(backend\s+"?\w+"?|cloud)\s*\{|"terraform"\s*:.*?"(backend|cloud)"\s*:\s*[[{]/ms;
const TERRAFORM_FILE = /\.(tf|tofu)(\.json)?$/;
const RESTORE = "Restore what it held. If what it declared is meant to go, remove it.";

export const NO_ATTACHMENTS: Attachments = { manifests: [], charts: {}, terraform: {}, warnings: [] };

/** `folderOf` gives the folder of the file that declares a key, which is what its relative path starts from. */
export function readAttachments(config: Config, folderOf: (path: Path) => string): [Attachments, RawFinding[]] {
  const problems: RawFinding[] = [];
  const report = (path: Path, findings: FileFinding[]): void =>
    void problems.push(...findings.map((finding) => ({ ...finding, path })));

  function read(name: string, path: Path): Listing | undefined {
    const fetched = "Slipway fetches nothing, so that each run applies the same.";
    const result = /^https?:/.test(name)
      ? [fileError("missing-file", fetched, "Save the file beside the config.")]
      : readFolder(resolve(folderOf(path), name), name);
    if (!Array.isArray(result)) return result;
    report(path, result);
    return undefined;
  }

  function checked(
    name: string,
    path: Path,
    check: (listing: Listing, shown: string) => Iterable<FileFinding>,
  ): Folder {
    const listing = read(name, path);
    if (listing) report(path, [...check(listing, name)]);
    return listing?.files ?? {};
  }

  const manifests = config.manifests.flatMap((entry, index) => {
    const path = ["manifests", index];
    const listing = typeof entry === "string" && read(entry, path);
    if (listing === undefined) return [];
    const { objects, findings } = listing ? objectsInFolder(listing, String(entry)) : objectsIn([entry], "This");
    report(path, findings);
    return objects.map((object) => ({ path, object }));
  });

  const charts: Attachments["charts"] = {};
  const roots = new Map<string, string>();
  for (const [chart, path] of localCharts(config)) {
    const root = resolve(folderOf(path), chart);
    if ((roots.get(chart) ?? root) !== root) {
      const message = `${chart} is another folder here than in the other file that names it.`;
      report(path, [fileError("file-name", message, "Write one of the two paths differently.")]);
    }
    roots.set(chart, root);
    charts[chart] = checked(chart, path, chartFindings);
  }

  const terraform = config.terraform ? checked(config.terraform, ["terraform"], terraformFindings) : {};
  const of = (severity: RawFinding["severity"]): RawFinding[] => problems.filter((each) => each.severity === severity);
  return [{ manifests, charts, terraform, warnings: of("warning") }, of("error")];
}

function localCharts({ charts, loadBalancerController: controller }: Config): [string, Path][] {
  const sources: [string | undefined, Path][] = [
    ...Object.entries(charts).map(([name, { chart }]): [string, Path] => [chart, ["charts", name, "chart"]]),
    [typeof controller === "object" ? controller.chart : undefined, ["loadBalancerController", "chart"]],
  ];
  return sources.filter((source): source is [string, Path] => isLocalChart(source[0]));
}

function* chartFindings({ files, hidden }: Listing, shown: string): Iterable<FileFinding> {
  if (!Object.keys(files).some((file) => /^$|^(templates|charts|crds)\//.test(file)))
    yield fileError("empty-file", `${shown} has no templates.`, "Restore them, or give the chart's own folder.");
  for (const [file, { length }] of Object.entries(files))
    if (length === 0 && /^$|\.tgz$|(^|\/)(templates|crds)\/.*\.(ya?ml|json)$/i.test(file))
      yield fileError("empty-file", `${posix.join(shown, file)} is empty.`, RESTORE);
  // Helm would hand these to `.Files`. Those at the top are other tools' settings.
  for (const file of hidden.filter((each) => /\/\.(?!git|keep$|DS_Store$|[#_]|.*\.sw.$)[^/]*$/.test(each)))
    yield skippedFile(`${posix.join(shown, file)} is hidden, so it is left out.`, "If the chart needs it, rename it.");
}

function* terraformFindings({ files }: Listing, shown: string): Iterable<FileFinding> {
  const isRoot = (file: string): boolean => !file.includes("/") && TERRAFORM_FILE.test(file);
  if (!Object.keys(files).some((file) => isRoot(file.toLowerCase())))
    yield fileError("empty-file", `${shown} has no .tf files.`, "Restore them, or name the folder that has them.");
  for (const [file, bytes] of Object.entries(files)) {
    if (!TERRAFORM_FILE.test(file.toLowerCase())) continue;
    const [name, text] = [posix.join(shown, file), new TextDecoder().decode(bytes)];
    if (!TERRAFORM_FILE.test(file))
      yield fileError("file-name", `The engine would skip ${name}.`, "Write its extension in lower case.");
    // The standard layout of a module has these even when they are empty, and they hold no resources.
    if (text.trim() === "" && !/(^|\/)(variables|outputs|versions)\.tf$/.test(file))
      yield fileError("empty-file", `${name} is empty.`, RESTORE);
    // In an override file it would win silently, and send even a rehearsal to the real state.
    if (isRoot(file) && BACKEND.test(text))
      yield fileError("own-backend", `${file} names a backend.`, "Remove that block, and name it in `state`.");
  }
}
