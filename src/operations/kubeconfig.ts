import { realpathSync } from "node:fs";
import { mkdir, readFile, realpath, rename, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import which from "which";
import { isMap, isSeq, parseDocument } from "yaml";
import { absentOn, SlipwayError } from "../util/errors.ts";
import { packageFile } from "../util/folders.ts";
import { noCluster, type Session } from "./context/session.ts";

type KubeconfigEntry = { name: string } & Record<string, unknown>;

export interface Kubeconfig {
  apiVersion: "v1";
  kind: "Config";
  clusters: KubeconfigEntry[];
  users: KubeconfigEntry[];
  contexts: KubeconfigEntry[];
  "current-context": string;
}

/** It holds no secret: kubectl runs `slipway token` for each call. With `role`, it signs in as that. */
export async function kubeconfigFor(session: Session, role?: string): Promise<Kubeconfig> {
  const connection = (await session.platform.describe())?.connection;
  if (!connection) throw noCluster(session);
  const { context, env } = session.target.kubeconfig;
  const name = role ? `${context}/${role.replace(/^.*\//, "")}` : context;
  const [command, ...args] = [...(await ownCommand()), ...session.tokenArguments(role)];
  const exec = {
    apiVersion: "client.authentication.k8s.io/v1",
    command,
    args,
    env: Object.entries(env).map(([name, value]) => ({ name, value })),
    interactiveMode: "Never",
  };
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [
      {
        name,
        cluster: {
          server: connection.endpoint,
          "certificate-authority-data": connection.certificateAuthority,
          "proxy-url": connection.proxy,
        },
      },
    ],
    users: [{ name, user: { exec } }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}

/** The bare name outlives upgrades of Node, but works only where Slipway is installed on the user's own PATH. */
async function ownCommand(): Promise<string[]> {
  const script = packageFile("dist", "slipway.js");
  const onPath = await which("slipway", { nothrow: true });
  return onPath && !onPath.includes("node_modules") && realpathSync(onPath) === script
    ? ["slipway"]
    : [process.execPath, script];
}

/** Replaces this cluster's entries in a kubeconfig file, and keeps all else in it, comments too. */
export async function mergeKubeconfig(path: string, own: Kubeconfig): Promise<void> {
  const file = (await realpath(path).catch(absentOn("ENOENT"))) ?? path;
  const text = (await readFile(file, "utf8").catch(absentOn("ENOENT"))) ?? "";
  const document = parseDocument(text.trim() ? text : "apiVersion: v1\nkind: Config\n");
  if (document.errors.length > 0 || !isMap(document.contents))
    throw new SlipwayError(`${path} is not a valid kubeconfig, so it was left as it is.`, { fix: "Fix or move it." });
  for (const section of ["clusters", "users", "contexts"] as const) {
    const list = document.get(section);
    const others = isSeq(list)
      ? list.items.filter((item) => !(isMap(item) && item.get("name") === own["current-context"]))
      : [];
    document.set(section, document.createNode([...others, ...own[section]]));
  }
  document.set("current-context", own["current-context"]);
  await mkdir(dirname(file), { recursive: true, mode: 0o700 });
  await writeFile(`${file}.${process.pid}`, document.toString({ lineWidth: 0 }), { mode: 0o600 });
  await rename(`${file}.${process.pid}`, file);
}
