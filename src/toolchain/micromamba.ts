import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import which from "which";
import { SlipwayError } from "../util/errors.ts";
import { type Emit, task } from "../util/events.ts";
import { cacheFolder } from "../util/folders.ts";

export interface Download {
  url: string;
  sha256: string;
}

const VERSION = "2.9.0-0";
const RELEASE: Download = {
  url: `https://github.com/mamba-org/micromamba-releases/releases/download/${VERSION}/micromamba-linux-64`,
  sha256: "366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3",
};

export async function micromamba(emit: Emit): Promise<string> {
  const path = (await which("micromamba", { nothrow: true })) ?? join(cacheFolder(), `micromamba-${VERSION}`);
  if (!existsSync(path)) await task(emit, "Downloading micromamba", () => downloadProgram(RELEASE, path));
  return path;
}

/** The program appears at `path` whole and verified, or not at all. */
export async function downloadProgram({ url, sha256 }: Download, path: string): Promise<void> {
  const fix = "Try again, or install micromamba yourself and put it on PATH.";
  const response = await fetch(url).catch((cause) => {
    throw new SlipwayError(`Could not reach ${url}.`, { fix, cause });
  });
  if (!response.ok) throw new SlipwayError(`${url} answered ${response.status}.`, { fix });
  const bytes = Buffer.from(await response.arrayBuffer());
  const actual = createHash("sha256").update(bytes).digest("hex");
  if (actual !== sha256)
    throw new SlipwayError(`${url} has the checksum ${actual}, not ${sha256}, so it was discarded.`, { fix });
  await mkdir(dirname(path), { recursive: true });
  await writeFile(`${path}.${process.pid}`, bytes, { mode: 0o755 });
  await rename(`${path}.${process.pid}`, path);
}
