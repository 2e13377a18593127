import { findConfigFile } from "../config/project.ts";
import type { Session } from "../operations/context/session.ts";
import type { Flags } from "./flags.ts";
import { interactively } from "./interaction.ts";

/** Runs work on the cluster that the flags name. */
export async function onCluster<T>(flags: Flags, work: (session: Session) => Promise<T>): Promise<T> {
  const { connected } = await import("../api/connect.ts");
  return interactively(flags, (options) =>
    connected(findConfigFile(flags.file), { ...options, takeOver: flags.takeOver }, work),
  );
}
