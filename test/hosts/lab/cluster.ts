import { once } from "node:events";
import { existsSync, mkdirSync, readdirSync, readFileSync, renameSync, statSync, writeFileSync } from "node:fs";
import { request } from "node:https";
import { dirname } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { adminCredential } from "../../../src/cloud/pki.ts";
import { BUCKET_KEYS } from "../../../src/facts/self-managed.ts";
import { Fleet } from "../../../src/operations/platforms/self-managed/fleet.ts";
import { ADDRESSES, BALANCER, rendered, volumeId } from "../../support/self-managed.ts";
import { Lab } from "./lab.ts";

const UNINITIALIZED = "node.cloudprovider.kubernetes.io/uninitialized";

/** A compiled cluster in the lab. The test plays Auto Scaling; this plays the cloud controller and the pod network. */
export class LabCluster {
  lab = new Lab();
  store = {
    read: async (key) =>
      existsSync(this.object(key)) ? JSON.parse(readFileSync(this.object(key), "utf8")) : undefined,
    write: async (key, value) => {
      mkdirSync(dirname(this.object(key)), { recursive: true });
      writeFileSync(this.lab.path("upload"), JSON.stringify(value));
      renameSync(this.lab.path("upload"), this.object(key));
    },
    list: async (prefix) =>
      readdirSync(this.object(prefix)).map((name) => ({
        key: prefix + name,
        bytes: statSync(this.object(prefix + name)).size,
      })),
  };
  fleet = new Fleet(this.store, async () => Object.keys(ADDRESSES).map((key) => ({ key, instance: this.member(key) })));
  compiled;
  private credential;
  private controlling;
  private closed = false;
  private workers = 0;

  async open(cluster) {
    [this.compiled] = await Promise.all([rendered(cluster), this.lab.open(Object.values(ADDRESSES))]);
    await this.store.write(BUCKET_KEYS.addons, JSON.parse(this.compiled.addons));
    for (const key of Object.keys(ADDRESSES)) await this.blankVolumes(key);
    this.controlling = this.control();
  }

  private object(key) {
    return this.lab.path("aws/bucket", key);
  }

  async blankVolumes(key) {
    for (const kind of ["main", "events"]) await this.lab.blankVolume(volumeId(kind, key));
  }

  member(key) {
    return [...this.lab.hosts.values()].find(({ address }) => address === ADDRESSES[key]);
  }

  launchMember(key) {
    return this.lab.launch({ address: ADDRESSES[key], role: "control-plane", userData: this.compiled.userData[key] });
  }

  launchWorker() {
    const address = `10.0.0.${20 + ++this.workers}`;
    return this.lab.launch({ address, role: "nodes", userData: this.compiled.userData.general });
  }

  /** Calls the API through the load balancer, with the certificate that `slipway token` would make. Status 0 is no answer. */
  async api(method, path, body, { token, seconds = 10 } = {}) {
    const published = await this.store.read(BUCKET_KEYS.published);
    if (!published) return { status: 0 };
    this.credential ??= await adminCredential(this.store, "arn:aws:sts::111122223333:assumed-role/platform/lab");
    const outgoing = request({
      socketPath: this.lab.path("api.sock"),
      servername: BALANCER,
      ca: Buffer.from(published.outputs.certificate_authority.value, "base64"),
      ...(!token && { cert: this.credential.clientCertificateData, key: this.credential.clientKeyData }),
      headers: {
        "content-type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
        ...(token && { authorization: `Bearer ${token}` }),
      },
      ...{ method, path, agent: false, signal: AbortSignal.timeout(seconds * 1000) },
    });
    outgoing.on("error", () => {}).end(body && JSON.stringify(body));
    return once(outgoing, "response")
      .then(async ([response]) => ({ status: response.statusCode, body: await json(response) }))
      .catch(() => ({ status: 0 }));
  }

  /** Gives nothing when the API does not answer. */
  async list(path) {
    return (await this.api("GET", path)).body?.items;
  }

  private async control() {
    const wired = new Map();
    for (; !this.closed; await sleep(2000)) {
      for (const { metadata, spec } of (await this.list("/api/v1/nodes")) ?? []) {
        const path = `/api/v1/nodes/${metadata.name}`;
        const host = this.lab.hosts.get(spec.providerID.split("/").at(-1));
        if (!host) await this.api("DELETE", path);
        else if (spec.taints?.some(({ key }) => key === UNINITIALIZED)) {
          const taints = spec.taints.filter(({ key }) => key !== UNINITIALIZED);
          await this.api("PATCH", path, { metadata: { resourceVersion: metadata.resourceVersion }, spec: { taints } });
        }
        if (!host || !spec.podCIDR || wired.get(host.id) === spec.podCIDR) continue;
        const ipam = { type: "host-local", subnet: spec.podCIDR, routes: [{ dst: "0.0.0.0/0" }] };
        const input = JSON.stringify({ cniVersion: "1.0.0", name: "lab", plugins: [{ type: "ptp", ipam }] });
        await this.lab.ip(`route replace ${spec.podCIDR} via ${host.address}`);
        await host.run("mkdir -p /etc/cni/net.d && cat >/etc/cni/net.d/lab.conflist", { input, reject: false });
        wired.set(host.id, spec.podCIDR);
      }
    }
  }

  async close() {
    this.closed = true;
    await Promise.resolve(this.controlling).finally(() => this.lab.close());
  }
}
