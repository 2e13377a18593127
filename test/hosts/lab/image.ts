import { existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { execa, execaSync } from "execa";
import { SANDBOX_KUBERNETES_VERSION } from "../../../src/facts/components.ts";
import { installPackages } from "../../../src/toolchain/packages.ts";
import { sandboxTools } from "../../../src/toolchain/sandbox-tools.ts";
import { cacheFolder } from "../../../src/util/folders.ts";
import { digest } from "../../../src/util/values.ts";

export const labFile = (name) => resolve("test/hosts/lab", name);

/** Why this machine cannot run the hosts, if it cannot. */
export function obstacle() {
  const works = (command) => !execaSync("sh", ["-c", command], { reject: false }).failed;
  if (process.platform !== "linux" || process.arch !== "x64") return "it needs Linux on x86-64";
  if (process.getuid() !== 0) return "it needs root";
  if (!works("command -v apt-get")) return "it needs apt-get, to build Debian";
  if (!works("unshare --mount --net --cgroup --pid --fork --mount-proc true")) return "it needs to make namespaces";
  if (!works("test -w /sys/fs/cgroup/memory/cgroup.procs -a -w /sys/fs/cgroup/systemd/cgroup.procs"))
    return "it needs writable cgroup v1 hierarchies";
  if (!works("grep -qw overlay /proc/filesystems && losetup --find")) return "it needs overlayfs and loop devices";
}

export async function hostImage() {
  const tools = await sandboxTools(() => {});
  const dns = await installPackages({ name: "coredns", title: "CoreDNS", packages: ["coredns=1.8.4"] }, () => {});
  const coredns = join(dns, "bin", "coredns");
  const script = labFile("build-image.sh");
  const folder = join(cacheFolder(), `hosts-${digest([readFileSync(script, "utf8"), SANDBOX_KUBERNETES_VERSION])}`);
  if (!existsSync(join(folder, "built"))) {
    rmSync(folder, { recursive: true, force: true });
    mkdirSync(folder);
    await execa("bash", [script, folder, join(tools.folder, "bin"), coredns, SANDBOX_KUBERNETES_VERSION]);
    writeFileSync(join(folder, "built"), "");
  }
  return { folder, coredns };
}
