import { createLogUpdate } from "log-update";
import type { Emit } from "../util/events.ts";
import { styleFor } from "./style.ts";

export interface Progress {
  onEvent: Emit;
  /** Clears the live lines. Later events start them again. */
  pause(): void;
}

const FRAMES = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏";
const MOST_LINES = 12;
/** CI systems end a job that stays silent. */
const REMINDER_MS = 60_000;

export function elapsed(since: number): string {
  const seconds = Math.round((Date.now() - since) / 1000);
  return seconds < 60 ? `${seconds}s` : `${Math.floor(seconds / 60)}m${String(seconds % 60).padStart(2, "0")}s`;
}

/** Live lines with a clock in a terminal, and plain lines in a pipe. */
export function showProgress(stream: NodeJS.WriteStream): Progress {
  const style = styleFor(stream);
  const live = stream.isTTY ? createLogUpdate(stream, { showCursor: true }) : undefined;
  const running = new Map<string, { message: string; since: number }>();
  let timer: NodeJS.Timeout | undefined;

  const print = (line: string): void => {
    live?.clear();
    stream.write(`${line}\n`);
  };
  const draw = (): void => {
    const frame = style.cyan(FRAMES[Math.floor(Date.now() / 100) % FRAMES.length] ?? "");
    const lines = [...running.values()].map(
      ({ message, since }) => `${live ? frame : "  still:"} ${message} ${style.dim(elapsed(since))}`,
    );
    const shown =
      lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES), `  and ${lines.length - MOST_LINES} more`] : lines;
    if (shown.length > 0) (live ?? print)(shown.join("\n"));
  };
  const pause = (): void => {
    clearInterval(timer);
    timer = undefined;
    live?.clear();
  };

  const onEvent: Emit = (event) => {
    if (event.type === "note") return print(event.message);
    if (event.type === "start") {
      running.set(event.id, { message: event.message, since: Date.now() });
      timer ??= setInterval(draw, live ? 100 : REMINDER_MS).unref();
      return live ? draw() : print(`… ${event.message}`);
    }
    const finished = running.get(event.id);
    running.delete(event.id);
    if (finished)
      print(
        `${event.type === "done" ? style.green("✓") : style.red("✗")} ${finished.message} ${style.dim(elapsed(finished.since))}`,
      );
    if (running.size === 0) pause();
  };
  return { onEvent, pause };
}
