#!/usr/bin/env node
import { programFor } from "./program.ts";

// A reader that has gone, such as `head`, is no failure of ours.
for (const stream of [process.stdout, process.stderr]) stream.on("error", () => {});
const program = await programFor(process.argv[2]);
await program.parseAsync().catch(async (error) => {
  const json = program.commands.some((command) => command.opts().json);
  (await import("./failure.ts")).reportFailure(error, json);
});
