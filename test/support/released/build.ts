import { symlinkSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa } from "execa";
import { RELEASE } from "./fixtures.ts";

/** Builds the released commit in `folder`, with today's dependencies, and gives its binary. */
export async function buildRelease(folder) {
  const archive = join(folder, "release.tar");
  await execa("git", ["archive", "--output", archive, RELEASE]);
  await execa("tar", ["xf", archive], { cwd: folder });
  symlinkSync(resolve("node_modules"), join(folder, "node_modules"));
  await execa("npm", ["run", "build"], { cwd: folder });
  return join(folder, "dist", "slipway.js");
}
