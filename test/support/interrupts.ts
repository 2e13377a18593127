import { existsSync, readFileSync, rmSync } from "node:fs";
import { join } from "node:path";
import { isRunning } from "../../src/engine/processes.ts";
import { waitFor } from "../../src/util/wait.ts";

export function engines(folder) {
  const files = ["aws", "kubernetes"].map((stack) =>
    join(folder.path, ".slipway/sandbox/work/slipway.yaml", stack, "journal.pid"),
  );
  return files
    .filter(existsSync)
    .map((file) => JSON.parse(readFileSync(file, "utf8")))
    .filter(isRunning);
}

/**
 * Runs a command until the sandbox has carried out its nth write and not yet answered it, and then kills Slipway, the
 * engine or both. Gives the call that was cut short, or nothing if the command made fewer writes than that.
 */
export async function interrupt(
  folder,
  command,
  { write, service, victim, signal = "SIGKILL", loseFolder = false, flags = [] },
) {
  const sandbox = await folder.sandbox();
  const earlier = (await sandbox.record()).length;
  await sandbox.setConditions({ holdWrite: write, holdService: service });
  const run = folder.try(command, "--sandbox", "--yes", ...flags);
  const isHeld = async () => (await sandbox.status()).conditions.holdWrite <= 0;
  await waitFor(async () => run.exitCode !== null || isHeld(), { seconds: 900 });

  const running = engines(folder);
  if (victim !== "engine" || running.length === 0) run.kill(signal);
  if (victim !== "slipway") for (const { pid } of running) process.kill(pid, signal);
  if (signal === "SIGKILL" && victim !== "slipway") await waitFor(() => !running.some(isRunning), { seconds: 60 });
  await sandbox.setConditions({});
  await run;
  if (loseFolder) rmSync(join(folder.path, ".slipway/sandbox/work"), { recursive: true, force: true, maxRetries: 5 });
  const held = (await sandbox.record()).slice(earlier).find(({ outcome }) => outcome === "held");
  return held && `${held.service}:${held.action}`;
}
