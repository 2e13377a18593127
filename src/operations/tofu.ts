import { execa } from "execa";
import type { StackName } from "../model/state.ts";
import { SlipwayError } from "../util/errors.ts";
import { loadSecrets } from "./context/secrets.ts";
import type { Session } from "./context/session.ts";
import { Workspace } from "./context/workspace.ts";
import { observeStates } from "./observe/states.ts";

/** Runs the engine on the user's terminal, with a stack's files, backend, credentials and variables. Gives its exit code. */
export async function openEngine(session: Session, stack: StackName, args: string[]): Promise<number> {
  const workspace = await Workspace.open(session);
  if (!workspace.hasBackend) throw new SlipwayError("There is no state yet.", { fix: "Run `slipway up` first." });
  const { desired, states, adopted } = await observeStates(session, workspace, "changing");
  if (stack === "kubernetes") await loadSecrets(session.aws, workspace.engines.kubernetes, desired, states.kubernetes);
  const { program, folder, env } = await workspace.prepare(stack, desired, { imports: adopted });
  return (
    (await execa(program, args, { cwd: folder, env, extendEnv: false, stdio: "inherit", reject: false })).exitCode ?? 1
  );
}
