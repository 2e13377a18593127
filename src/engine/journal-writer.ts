// A process of its own, which copies the engine's output to the journal without the secrets. Like the engine, it
// outlives Slipway. It is given its settings on standard input, the journal as standard output, and the engine's file.
import { writeFileSync } from "node:fs";
import { json } from "node:stream/consumers";
import type { ProcessId } from "../cloud/lease.ts";
import { redactLine } from "./messages.ts";
import { isRunning } from "./processes.ts";
import { redactor } from "./redact.ts";
import { tail } from "./tail.ts";

const [JOURNAL, ENGINE_OUTPUT] = [1, 3];
const { engine, secrets } = (await json(process.stdin)) as { engine: ProcessId; secrets: string[] };
const redact = redactor(secrets);
for await (const line of tail(ENGINE_OUTPUT, () => isRunning(engine)))
  writeFileSync(JOURNAL, `${redactLine(line, redact)}\n`);
