import { existsSync, mkdirSync, readdirSync, readFileSync, rmdirSync, rmSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { gunzipSync } from "node:zlib";
import { execa } from "execa";
import { cacheFolder } from "../../../src/util/folders.ts";
import { waitFor } from "../../../src/util/wait.ts";
import { BALANCER } from "../../support/self-managed.ts";
import { hostImage, labFile } from "./image.ts";

export async function eventually(what, ask, seconds = 400) {
  const answer = await waitFor(async () => ask(), { seconds });
  if (!answer) throw new Error(`Gave up waiting for ${what}.`);
  return answer;
}

/** Ends with this process, however that ends. */
function background(...command) {
  return execa("setpriv", ["--pdeathsig", "KILL", ...command], { reject: false, all: true, stdin: "ignore" });
}

/** This process's own cgroup in each hierarchy. Hosts nest under them, so that its limits hold for them too. */
function ownCgroups() {
  return readFileSync("/proc/self/cgroup", "utf8")
    .trim()
    .split("\n")
    .map((line) => line.split(":"))
    .map(([, controllers, path]) => join("/sys/fs/cgroup", controllers.replace("name=", "") || "unified", path))
    .filter(existsSync);
}

function removeCgroup(path) {
  for (const entry of readdirSync(path, { withFileTypes: true }))
    if (entry.isDirectory()) removeCgroup(join(path, entry.name));
  rmdirSync(path);
}

/** Gives false while a process is still in one of them. */
function removeCgroups(list) {
  try {
    for (const cgroup of readFileSync(list, "utf8").split("\n").filter(existsSync)) removeCgroup(cgroup);
    return true;
  } catch (error) {
    if (error.code !== "EBUSY") throw error;
  }
}

/** Removes all that a lab has made outside its namespaces. */
async function sweep(folder) {
  for (const host of readdirSync(join(folder, "hosts")))
    await eventually(`${host} to end`, () => removeCgroups(join(folder, "hosts", host, "cgroups")));
  for (const volume of readdirSync(folder).filter((name) => name.startsWith("vol-")))
    await detach(join(folder, volume));
  rmSync(folder, { recursive: true });
}

async function detach(file) {
  const { stdout } = await execa("losetup", ["--noheadings", "--output", "NAME", "--associated", file]);
  if (stdout) await execa("losetup", ["--detach", stdout]);
}

/** AWS's side of a cluster: a network with no internet access, a load balancer, a bucket, volumes, and machines that boot. */
export class Lab {
  /** The living ones, by instance id. */
  hosts = new Map();
  private services = [];
  private launched = 0;
  folder;
  private image;
  private hub;

  async open(targets) {
    this.image = await hostImage();
    const isAbandoned = (name) => /^lab-\d+$/.test(name) && !existsSync(`/proc/${name.slice(4)}`);
    for (const name of readdirSync(cacheFolder()).filter(isAbandoned)) await sweep(join(cacheFolder(), name));
    this.folder = join(cacheFolder(), `lab-${process.pid}`);
    for (const name of ["hosts", "aws/bucket", "aws/volumes"]) mkdirSync(this.path(name), { recursive: true });
    this.hub = background("unshare", "--net", "sleep", "infinity");
    this.services.push(this.hub);
    await eventually("the network", () => readFileSync(`/proc/${this.hub.pid}/comm`, "utf8") === "sleep\n");
    await this.ip("link set lo up", "link add vpc type bridge", "address add 10.0.0.1/24 dev vpc", "link set vpc up");
    await execa("nsenter", [...this.inHub(), "sh", "-c", "echo 1 >/proc/sys/net/ipv4/ip_forward"]);
    writeFileSync(this.path("Corefile"), `. {\n hosts {\n  10.0.0.1 ${BALANCER}\n }\n}\n`);
    this.services.push(
      background("nsenter", ...this.inHub(), this.image.coredns, "-conf", this.path("Corefile")),
      background("nsenter", ...this.inHub(), process.execPath, labFile("hub.mjs"), this.folder, ...targets),
    );
    await eventually("the load balancer", () => existsSync(this.path("api.sock")));
  }

  path(...names) {
    return join(this.folder, ...names);
  }

  private inHub() {
    return ["--target", String(this.hub.pid), "--net"];
  }

  /** With the image's own `ip`, which this machine need not have. */
  ip(...commands) {
    const args = [
      ...this.inHub(),
      "unshare",
      "--root",
      join(this.image.folder, "root"),
      "--mount-proc",
      "ip",
      "-batch",
      "-",
    ];
    return execa("nsenter", args, { input: `${commands.join("\n")}\n` });
  }

  /** Makes a volume, or takes one back to how it was made. */
  async blankVolume(id) {
    await detach(this.path(id));
    rmSync(this.path(id), { force: true });
    await execa("truncate", ["--size", "1G", this.path(id)]);
    writeFileSync(this.path("aws/volumes", id), (await execa("losetup", ["--find", "--show", this.path(id)])).stdout);
  }

  /** Boots a machine from a fresh root disk, and runs its user data as cloud-init would. */
  async launch({ address, role, userData }) {
    const number = ++this.launched;
    const id = `i-${String(number).padStart(17, "0")}`;
    const instance = { role, "instance-id": id, "local-ipv4": address, "placement/availability-zone": "us-west-2a" };
    const cgroups = ownCgroups().map((parent) => join(parent, `${basename(this.folder)}-${number}`));
    mkdirSync(this.path("hosts", id));
    writeFileSync(this.path("hosts", id, "cgroups"), `${cgroups.join("\n")}\n`);
    for (const file of [`${address}.json`, `hosts/${id}/instance.json`])
      writeFileSync(this.path(file), JSON.stringify(instance));
    const host = {
      ...{ id, address, cgroups, link: `host${number}`, outer: undefined },
      init: () => readFileSync(`/proc/${host.outer.pid}/task/${host.outer.pid}/children`, "utf8").trim(),
      run: (script, options = {}) =>
        execa("nsenter", ["--target", host.init(), "--all", "/usr/bin/env", "-i", "bash", "-lc", script], options),
    };
    this.hosts.set(id, host);
    await this.powerOn(host);
    const input = gunzipSync(Buffer.from(userData, "base64"));
    await host.run("cat >/user-data && systemd-run --quiet --wait bash /user-data", { input });
    return host;
  }

  async powerOn(host) {
    const { id, address, cgroups, link } = host;
    for (const cgroup of cgroups) {
      mkdirSync(cgroup);
      for (const file of ["cpuset.cpus", "cpuset.mems"].filter(() => cgroup.includes("/cpuset/")))
        writeFileSync(join(cgroup, file), readFileSync(join(cgroup, "..", file)));
    }
    const waiting = this.path("aws", `${id}.waiting`);
    host.outer = background("bash", labFile("start-host.sh"), this.image.folder, this.folder, id);
    await Promise.race([
      eventually(`${id} to start`, () => existsSync(waiting)),
      host.outer.then(({ all }) => Promise.reject(new Error(`${id} did not start: ${all}`))),
    ]);
    rmSync(waiting);
    // An interface keeps its hardware address from one instance to the next.
    const mac = `02:00:00:00:00:${Number(address.split(".")[3]).toString(16).padStart(2, "0")}`;
    await this.ip(
      `link add ${link} type veth peer name eth0 address ${mac} netns ${host.init()}`,
      `link set ${link} master vpc up`,
    );
    await eventually(`systemd on ${id}`, async () =>
      /running|degraded/.test((await host.run("systemctl is-system-running", { reject: false })).stdout),
    );
  }

  /** Pulls the cable and then the plug, so that its peers are told nothing. */
  async powerOff({ id, link, outer }) {
    await this.ip(`link delete ${link}`).catch(() => {});
    outer.kill("SIGKILL");
    await outer;
    await eventually(`${id} to end`, () => removeCgroups(this.path("hosts", id, "cgroups")));
  }

  async terminate(host) {
    this.hosts.delete(host.id);
    await this.powerOff(host);
    for (const folder of ["aws/attached", "hosts"])
      rmSync(this.path(folder, host.id), { recursive: true, force: true });
  }

  async logs() {
    const command = "journalctl --no-pager --output short --lines 40 -u slipway";
    const each = [...this.hosts.values()].map(async (host) => (await host.run(command, { reject: false })).stdout);
    return (await Promise.all(each)).join("\n\n");
  }

  async close() {
    await Promise.all([...this.hosts.values()].map((host) => this.terminate(host)));
    for (const service of this.services) service.kill("SIGKILL");
    if (this.folder) await sweep(this.folder);
  }
}
