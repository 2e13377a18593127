import { readdirSync, readFileSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { join, posix } from "node:path";
import type { RawFinding } from "./finding.ts";
import { LIMITS } from "./limits.ts";

/** Files by their paths inside a folder. A single file has the empty name. */
export type Folder = Record<string, Uint8Array>;

/** A finding about a file, before it is tied to the key that names the file. */
export type FileFinding = Omit<RawFinding, "path">;

export interface Listing {
  files: Folder;
  /** Hidden files and folders, and states, which are left out. */
  hidden: string[];
  emptyFolders: string[];
}

export function fileError(rule: string, message: string, fix: string): FileFinding {
  return { rule, severity: "error", message, fix };
}

export function skippedFile(message: string, fix: string): FileFinding {
  return { rule: "skipped-file", severity: "warning", message, fix };
}

const HIDDEN = /^\.(?!helmignore)|\.tfstate($|\.)/;

/** Reads a file or a folder, following links. If any of it cannot be read, it gives the reasons and nothing else. */
export function readFolder(root: string, shown: string): Listing | FileFinding[] {
  const listing: Listing = { files: {}, hidden: [], emptyFolders: [] };
  const findings: FileFinding[] = [];
  let bytes = 0;

  function visit(name: string, above: string[]): void {
    const file = join(root, name);
    const refuse = (reason: string, fix: string): void =>
      void findings.push(fileError("missing-file", `${posix.join(shown, name)} ${reason}.`, fix));
    const circle = (): void => refuse("is a link that leads round in a circle", "Fix the link, or remove it.");
    try {
      const stat = statSync(file, { throwIfNoEntry: false });
      if (!stat) refuse(`is a link to ${readlinkSync(file)}, which is not there`, "Fix the link, or remove it.");
      else if (stat.isFile()) {
        bytes += stat.size;
        if (bytes <= LIMITS.attachedBytes) listing.files[name] = readFileSync(file);
      } else if (!stat.isDirectory()) refuse("is neither a file nor a folder", "Remove it.");
      else if (above.includes(realpathSync(file))) circle();
      else {
        const entries = readdirSync(file).sort();
        if (entries.length === 0) listing.emptyFolders.push(name);
        for (const entry of entries) {
          if (HIDDEN.test(entry)) listing.hidden.push(posix.join(name, entry));
          else visit(posix.join(name, entry), [...above, realpathSync(file)]);
        }
      }
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code === "ELOOP") circle();
      else if (code === "ENOENT" || code === "ENOTDIR")
        findings.push(
          fileError(
            "missing-file",
            `There is no ${posix.join(shown, name)}.`,
            "Give a path from the file that names it.",
          ),
        );
      else if (code) refuse(`cannot be read (${code})`, "Check its permissions.");
      else throw error;
    }
  }

  visit("", []);
  if (bytes > LIMITS.attachedBytes) {
    const message = `${shown} holds more than ${LIMITS.attachedBytes / 2 ** 20} MiB.`;
    findings.push(fileError("too-large", message, "Name a folder with only what is needed."));
  }
  return findings.length > 0 ? findings : listing;
}
