import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";

/** The lines of an open file as they are written, until its writer has ended. */
export async function* tail(file: number, isWriting: () => boolean): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let unfinished = "";
  for (let writing = true; writing; ) {
    writing = isWriting();
    const lines = (unfinished + decoder.decode(readFileSync(file), { stream: true })).split("\n");
    unfinished = lines.pop() ?? "";
    yield* lines;
    if (writing) await sleep(50);
  }
  if (unfinished) yield unfinished;
}
