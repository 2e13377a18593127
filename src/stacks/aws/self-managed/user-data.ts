import { readFileSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { call, concat, inModule, jsonencode, type Text, text } from "../../../terraform/expression.ts";
import type { Stack } from "../../../terraform/stack.ts";
import { packageFile } from "../../../util/folders.ts";
import { mimePart, multipart, userParts } from "../user-data/mime.ts";
import type { Settings } from "./settings.ts";

const SHARED = ["common.sh", "host.sh", "ecr-credentials.sh", "slipway.service", "kubelet.service"];
const FILES: Record<Settings["role"], string[]> = {
  worker: [...SHARED, "worker.sh"],
  "control-plane": [
    ...SHARED,
    "control-plane.sh",
    "pki.sh",
    "etcd.sh",
    "report.sh",
    "upkeep.sh",
    "slipway-etcd@.service",
  ],
};

function contentOf(file: string): string {
  return readFileSync(packageFile("assets", "self-managed", file), "utf8");
}

/** Copies one of the bootstrap's files into the stack, and gives its path there. */
export function bootstrapFile(stack: Stack, file: string): Text {
  stack.asset(`bootstrap/${file}`, contentOf(file));
  return inModule(`bootstrap/${file}`);
}

/** It only unpacks. The work is a service's, because user data runs once and is not tried again. */
function document(role: Settings["role"], settings: Text, read: (file: string) => Text, own: string | undefined): Text {
  const unpack = (file: string): Text =>
    text`cat >${file.endsWith(".sh") ? "/opt/slipway" : "/etc/systemd/system"}/${file} <<'END'\n${read(file)}END\n`;
  const script = concat(
    "#!/bin/bash\nset -eu\nmkdir -p /etc/slipway /opt/slipway\n",
    text`cat >/etc/slipway/settings.json <<'END'\n${settings}\nEND\n`,
    ...FILES[role].map(unpack),
    `chmod +x /opt/slipway/*\nln -sf ${role}.sh /opt/slipway/start.sh\n`,
    "systemctl daemon-reload\nsystemctl enable --now slipway\n",
  );
  return own ? multipart([...userParts(own), mimePart("text/x-shellscript", script)]) : script;
}

/** In base64. cloud-init unpacks gzip by itself. */
export function userData(stack: Stack, settings: Settings, own: string | undefined): Text {
  const read = (file: string): Text => call("file", bootstrapFile(stack, file));
  return call("base64gzip", document(settings.role, jsonencode(settings), read, own));
}

/** About how many bytes EC2 will count. */
export function userDataSize(settings: Settings, own: string | undefined): number {
  return gzipSync(String(document(settings.role, JSON.stringify(settings), contentOf, own))).length;
}
