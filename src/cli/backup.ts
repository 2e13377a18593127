import { backUp, listSnapshots } from "../operations/backup.ts";
import type { Flags } from "./flags.ts";
import { onCluster } from "./on-cluster.ts";
import { print, printJson } from "./output.ts";

export async function run(flags: Flags & { list?: boolean }): Promise<void> {
  if (!flags.list) {
    const snapshot = await onCluster(flags, backUp);
    return flags.json ? printJson({ ok: true, snapshot }) : print(snapshot);
  }
  const snapshots = await onCluster(flags, listSnapshots);
  if (flags.json) return printJson({ ok: true, snapshots });
  for (const { name, bytes } of snapshots) print(`${name.padEnd(24)}  ${(bytes / 2 ** 20).toFixed(1)} MiB`);
}
