import { existsSync } from "node:fs";
import { rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { SlipwayError } from "../util/errors.ts";
import { type Emit, task } from "../util/events.ts";
import { cacheFolder } from "../util/folders.ts";
import { digest } from "../util/values.ts";

export interface PackageSet {
  name: string;
  /** What to call it in progress and errors. */
  title: string;
  /** conda-forge packages, each as `name=version`. */
  packages: string[];
  /** Runs once, before any other process can see the folder as installed. */
  finish?: (folder: string) => Promise<void>;
}

export function requireLinuxX64(title: string, platform = `${process.platform}-${process.arch}`): void {
  if (platform === "linux-x64") return;
  throw new SlipwayError(`Slipway can install ${title} on linux-x64 only, and this is ${platform}.`, {
    fix:
      "Here init, check and export work as they are, and plan, up and down work against AWS once tofu or terraform is on PATH. " +
      "For the sandbox, open the project in the dev container that ships with Slipway (.devcontainer).",
  });
}

/** Gives the folder that holds these packages, and installs them first if no run has yet. */
export async function installPackages({ name, title, packages, finish }: PackageSet, emit: Emit): Promise<string> {
  const folder = join(cacheFolder(), `${name}-${digest(packages)}`);
  const marker = join(folder, "installed");
  if (existsSync(marker)) return folder;
  requireLinuxX64(title);
  const [{ execa }, { exclusively }, { micromamba }] = await Promise.all([
    import("execa"),
    import("./exclusively.ts"),
    import("./micromamba.ts"),
  ]);
  const root = join(cacheFolder(), "packages");
  await task(emit, `Installing ${title} in ${folder} (once)`, () =>
    exclusively(root, async () => {
      if (existsSync(marker)) return;
      await rm(folder, { recursive: true, force: true });
      const flags = [
        "--yes",
        "--quiet",
        "--root-prefix",
        root,
        "--prefix",
        folder,
        "--override-channels",
        "--channel",
        "conda-forge",
      ];
      const result = await execa(await micromamba(emit), ["create", ...flags, ...packages], {
        reject: false,
        all: true,
      });
      if (result.failed) {
        throw new SlipwayError(`Could not install ${title}:\n${result.all}`, {
          fix: "Check that conda-forge can be reached, and try again.",
        });
      }
      await finish?.(folder);
      await writeFile(marker, packages.join("\n"));
    }),
  );
  return folder;
}
