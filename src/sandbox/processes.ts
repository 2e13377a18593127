import { type ChildProcess, spawn } from "node:child_process";
import { once } from "node:events";
import { openSync } from "node:fs";
import { type AddressInfo, createServer } from "node:net";

/** The program ends when its standard input closes, which it does even if the sandbox is killed outright. */
const TIED_TO_PARENT = 'exec 3<&0; "$@" & child=$!; { read -r _ <&3; kill -9 $child; } >/dev/null 2>&1 & wait $child';

export function startProgram(program: string, args: string[], log: string, env: NodeJS.ProcessEnv = {}): ChildProcess {
  const child = spawn("/bin/sh", ["-c", TIED_TO_PARENT, "sh", program, ...args], {
    env,
    stdio: ["pipe", "pipe", openSync(log, "a")],
  });
  child.stdout?.resume();
  return child;
}

export function stopProgram(child: ChildProcess): void {
  child.stdin?.destroy();
}

/** Ports below the range that the kernel hands out, so that no outgoing connection takes one before its server does. */
export async function freePort(): Promise<number> {
  const server = createServer().listen(10_000 + Math.floor(Math.random() * 20_000), "127.0.0.1");
  try {
    await once(server, "listening");
  } catch {
    return freePort();
  }
  const { port } = server.address() as AddressInfo;
  await once(server.close(), "close");
  return port;
}

/** For work that goes on after the call that began it has been answered. */
export function inBackground(work: Promise<unknown>): void {
  work.catch((error) => console.error(error));
}
