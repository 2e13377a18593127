import { once } from "node:events";
import { join } from "node:path";
import type { Readable } from "node:stream";
import type { SandboxTools } from "../toolchain/sandbox-tools.ts";
import { packageFile } from "../util/folders.ts";
import { startProgram } from "./processes.ts";
import type { Place } from "./protocol.ts";

type Middleware = (
  next: (args: never) => unknown,
) => (args: { request: { headers: Record<string, string> } }) => unknown;
interface SdkClient {
  middlewareStack: { add(middleware: never, options: { step: "build" }): void };
}

/** The emulator behind the gateway. The sandbox's own calls go straight to it, so that no fault or record touches them. */
export class Moto {
  private readonly clients = new Map<string, unknown>();

  constructor(readonly url: Promise<string>) {}

  /** With `id`, whatever the client creates gets that id. */
  client<T extends SdkClient>(Client: new (config: object) => T, { account, region }: Place, id?: string): T {
    const key = [Client.name, account, region, id].join();
    if (!this.clients.has(key)) {
      const credentials = { accessKeyId: "sandbox", secretAccessKey: "sandbox" };
      const endpoint = async (): Promise<{ url: URL }> => ({ url: new URL(await this.url) });
      const client = new Client({ region, credentials, endpoint, maxAttempts: 1, forcePathStyle: true });
      const mark: Middleware = (next) => (args) => {
        Object.assign(args.request.headers, { "x-moto-account-id": account }, id && { "x-sandbox-id": id });
        return next(args as never);
      };
      client.middlewareStack.add(mark as never, { step: "build" });
      this.clients.set(key, client);
    }
    return this.clients.get(key) as T;
  }

  async inventory(): Promise<string[]> {
    return (await fetch(`${await this.url}/_inventory`)).json();
  }
}

export function startMoto(tools: SandboxTools, folder: string): Moto {
  const env = {
    MOTO_IAM_LOAD_MANAGED_POLICIES: "true",
    MOTO_EC2_LOAD_DEFAULT_AMIS: "false",
    AWS_EC2_METADATA_DISABLED: "true",
    PYTHONNOUSERSITE: "1",
  };
  const child = startProgram(
    tools.program("python"),
    [packageFile("assets", "sandbox", "server.py")],
    join(folder, "moto.log"),
    env,
  );
  child.on("exit", () => process.exit(1));
  return new Moto(once(child.stdout as Readable, "data").then(([port]) => `http://127.0.0.1:${Number(String(port))}`));
}
