import { readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, beforeEach, describe, expect, test } from "vitest";
import { SANDBOX_KUBERNETES_VERSION } from "../../src/facts/components.ts";
import { unique } from "../../src/util/values.ts";
import { clusterWith } from "../support/cluster.ts";
import { allows } from "../support/iam.ts";
import { BUCKET, mayUseObject, roleArn, volumeArn } from "../support/self-managed.ts";
import { LabCluster } from "./lab/cluster.ts";
import { obstacle } from "./lab/image.ts";
import { eventually } from "./lab/lab.ts";

const CONFIG = {
  version: "1.34",
  controlPlane: {
    type: "self-managed",
    instanceType: "m6i.large",
    podNetwork: "none",
    // The size of the connection table belongs to the kernel that the hosts share with this machine.
    kubeProxy: { conntrack: { maxPerCore: 0 } },
  },
  nodeGroups: { general: { instanceTypes: ["m6i.large"], labels: { pool: "general" } } },
  storageClasses: false,
};
const LOCK = { versions: { "1.34": { addons: { kubernetes: SANDBOX_KUBERNETES_VERSION }, images: {} } } };
const MEMBERS = ["a", "b", "c"];
const DEFAULT = "/api/v1/namespaces/default";
const reason = obstacle();

describe.skipIf(reason)(`hosts that boot from the compiler's user data${reason ? `, skipped: ${reason}` : ""}`, () => {
  const cluster = new LabCluster();
  const { lab, fleet } = cluster;
  const acknowledged = [];
  let worker;
  let broken = false;

  beforeAll(async () => cluster.open(await clusterWith(CONFIG, LOCK)));
  afterAll(() => cluster.close());
  // Each test goes on from where the last one left the cluster.
  beforeEach(({ onTestFailed, skip }) => {
    skip(broken, "an earlier step failed");
    onTestFailed(async () => {
      broken = true;
      console.error(await lab.logs());
    });
  });

  const create = (collection, object) =>
    eventually(`${object.metadata.name} to be created`, async () =>
      [201, 409].includes((await cluster.api("POST", `${DEFAULT}/${collection}`, object)).status),
    );
  const namesIn = async (collection) =>
    (await eventually("the API", () => cluster.list(`${DEFAULT}/${collection}`))).map(({ metadata }) => metadata.name);
  const etcdctl = async (key, args, port = 2379) => {
    const tls = "--cacert ca.crt --cert member.crt --key member.key";
    const command = `cd /etc/kubernetes/pki/etcd && etcdctl --endpoints https://127.0.0.1:${port} ${tls} ${args}`;
    return (await cluster.member(key).run(command)).stdout;
  };
  const seatOf = async (key) => (await etcdctl(key, "endpoint status")).split(", ")[1];

  const allReady = () =>
    eventually("every host to be a Ready node, and no other", async () => {
      const nodes = (await cluster.list("/api/v1/nodes")) ?? [];
      const ready = nodes.filter(({ status }) =>
        status.conditions.some((c) => c.type === "Ready" && c.status === "True"),
      );
      return (
        nodes.length === lab.hosts.size &&
        ready.filter(({ metadata }) => lab.hosts.has(metadata.name)).length === nodes.length &&
        nodes
      );
    });

  const pod = (name, host, script, rest = {}) => ({
    metadata: { name, labels: { name } },
    spec: {
      nodeSelector: { "kubernetes.io/hostname": host.id },
      tolerations: [{ key: "node-role.kubernetes.io/control-plane", operator: "Exists" }],
      containers: [{ name, image: "lab.invalid/busybox:1", command: ["sh", "-c", script] }],
      ...rest,
    },
  });

  async function expectServiceReachableFrom(host, name) {
    const script = 'until [ "$(wget -qO- -T 3 http://web.default.svc.cluster.local:8080)" = hello ]; do sleep 1; done';
    await create("pods", pod(name, host, script, { restartPolicy: "Never" }));
    const phase = async () => (await cluster.api("GET", `${DEFAULT}/pods/${name}`)).body?.status?.phase;
    await eventually(`${name} to finish`, async () => /Succeeded|Failed/.test(await phase()));
    expect(await eventually("the API", phase)).toBe("Succeeded");
  }

  async function replace(keys, { blank = false } = {}) {
    await Promise.all(keys.map((key) => lab.terminate(cluster.member(key))));
    for (const key of blank ? keys : []) await cluster.blankVolumes(key);
    await Promise.all(keys.map((key) => cluster.launchMember(key)));
  }

  test("three control-plane hosts and a worker, started at once, become four Ready nodes", async () => {
    [worker] = await Promise.all([cluster.launchWorker(), ...MEMBERS.map((key) => cluster.launchMember(key))]);
    const nodes = await allReady();
    expect(nodes).toHaveLength(4);
    expect(nodes.find(({ metadata }) => metadata.name === worker.id)).toMatchObject({
      metadata: { labels: { pool: "general", "slipway/group": "general" } },
      spec: { providerID: `aws:///us-west-2a/${worker.id}` },
    });
  });

  test("a pod reaches a pod on another host by Service name", async () => {
    await create("pods", pod("web", worker, "echo hello >/tmp/index.html && exec httpd -f -p 8080 -h /tmp"));
    await create("services", {
      metadata: { name: "web" },
      spec: { selector: { name: "web" }, ports: [{ port: 8080 }] },
    });
    await expectServiceReachableFrom(cluster.member("a"), "first-client");
  });

  test("Secrets are encrypted at rest, and events have an etcd of their own", async () => {
    await create("secrets", { metadata: { name: "password" }, stringData: { password: "swordfish" } });
    const stored = await etcdctl("b", "get /registry/secrets/default/password");
    expect(stored).toContain("k8s:enc:secretbox:");
    expect(stored).not.toContain("swordfish");
    expect(await etcdctl("b", "get --prefix --keys-only /registry/events")).toBe("");
    expect(await etcdctl("b", "get --prefix --keys-only /registry/events", 2381)).toContain("/default/web");
  });

  test("no acknowledged write is lost when the etcd leader's host is killed and replaced", async () => {
    const statuses = await Promise.all(MEMBERS.map((key) => etcdctl(key, "endpoint status")));
    const leader = MEMBERS[statuses.findIndex((status) => status.split(", ")[4] === "true")];
    const seat = await seatOf(leader);
    let writing = true;
    let attempts = 0;
    const writer = (async () => {
      for (; writing; await sleep(200)) {
        const name = `write-${++attempts}`;
        const { status } = await cluster.api("POST", `${DEFAULT}/configmaps`, { metadata: { name } }, { seconds: 3 });
        if (status === 201) acknowledged.push(name);
      }
    })();
    const moreWrites = (count = acknowledged.length + 10) => eventually("writes", () => acknowledged.length >= count);
    try {
      await moreWrites();
      await lab.terminate(cluster.member(leader));
      await moreWrites();
      await cluster.launchMember(leader);
      await fleet.untilWell();
    } finally {
      writing = false;
      await writer;
    }
    console.log(`${acknowledged.length} of ${attempts} writes were acknowledged.`);
    expect(await namesIn("configmaps")).toEqual(expect.arrayContaining(acknowledged));
    expect(await seatOf(leader)).toBe(seat);
  });

  test("the data outlives all three hosts", async () => {
    await replace(MEMBERS);
    await allReady();
    expect(await namesIn("configmaps")).toEqual(expect.arrayContaining(acknowledged));
    const secret = await eventually(
      "the Secret",
      async () => (await cluster.api("GET", `${DEFAULT}/secrets/password`)).body?.data,
    );
    expect(atob(secret.password)).toBe("swordfish");
  });

  test("a member comes back from a reboot, though user data does not run again", async () => {
    const host = cluster.member("a");
    await lab.powerOff(host);
    await lab.powerOn(host);
    await fleet.untilWell();
    expect((await host.run("findmnt --noheadings --output SOURCE /mnt/etcd-main")).stdout).toMatch(/^\/dev\/loop/);
  });

  test("a member with blank volumes takes a new seat and gets the data back", async () => {
    const seat = await seatOf("c");
    await replace(["c"], { blank: true });
    await eventually("c to be well", async () => (await fleet.machines())[2].report?.problem === "");
    expect(await seatOf("c")).not.toBe(seat);
    const own = await etcdctl("c", "get --consistency s --prefix --keys-only /registry/configmaps/default");
    expect(own.split(/\s+/).map((key) => key.split("/").at(-1))).toEqual(expect.arrayContaining(acknowledged));
  });

  test("two blank members stop instead of outvoting the third, and a restore brings the snapshot back", async () => {
    const snapshot = await fleet.snapshot();
    // The leader takes one by itself, too.
    expect((await fleet.snapshots()).length).toBeGreaterThan(1);
    await create("configmaps", { metadata: { name: "after-the-snapshot" } });
    await replace(["b", "c"], { blank: true });
    await eventually("both to give up", async () =>
      (await fleet.machines()).slice(1).every(({ report }) => /blank.*no quorum/.test(report?.problem)),
    );

    await fleet.restore(snapshot);
    const names = await namesIn("configmaps");
    expect(names).toEqual(expect.arrayContaining(acknowledged));
    expect(names).not.toContain("after-the-snapshot");
    await allReady();
    await expectServiceReachableFrom(worker, "client-after-restore");
    const { header } = JSON.parse(await etcdctl("a", "get none -w json"));
    const hashOf = async (key) => {
      // A read through the quorum returns only once this member has caught up.
      await etcdctl(key, "get none");
      return (await etcdctl(key, `endpoint hashkv --rev ${header.revision}`)).split(", ")[1];
    };
    expect(unique(await Promise.all(MEMBERS.map(hashOf)))).toHaveLength(1);
  });

  test("a worker joins after the first token has expired", async () => {
    const { token } = (await cluster.store.read("join/invitation.json")).discovery;
    const status = async () => (await cluster.api("GET", "/api", undefined, { token })).status;
    await eventually("the token to work", async () => (await status()) === 200);
    const path = `/api/v1/namespaces/kube-system/secrets/bootstrap-token-${token.split(".")[0]}`;
    await cluster.api("PATCH", path, { stringData: { expiration: new Date().toISOString().replace(/\.\d+/, "") } });
    await eventually("the token to expire", async () => (await status()) === 401);

    const late = await cluster.launchWorker();
    await eventually("a first attempt", async () =>
      (await late.run("journalctl -u slipway")).stdout.includes("[preflight]"),
    );
    // As far as this host can tell, the hour is now over.
    await cluster.member("a").run("rm /run/slipway/{invitation,cluster}.done");
    expect((await allReady()).map(({ metadata }) => metadata.name)).toContain(late.id);
  });

  test("certificates that are over a month old renew themselves", async () => {
    const host = cluster.member("b");
    const served = async () =>
      (
        await host.run(`openssl s_client -connect ${host.address}:443 </dev/null | openssl x509 -noout -serial`, {
          reject: false,
        })
      ).stdout;
    const before = await served();
    await host.run(`cd /etc/kubernetes/pki/etcd
      openssl x509 -in member.crt -CA ca.crt -CAkey ca.key -days 300 -out aged && mv aged member.crt
      rm /run/slipway/restore.done`);
    await eventually("a new certificate", async () => ![before, ""].includes(await served()));
    await fleet.untilWell();
    await host.run(`openssl x509 -in /etc/kubernetes/pki/etcd/member.crt -checkend ${360 * 86400}`);
  });

  test("each AWS call that the hosts made is allowed by its role", async () => {
    const { policies } = cluster.compiled;
    const calls = unique(readFileSync(lab.path("aws/calls"), "utf8").trim().split("\n")).map((line) => line.split(" "));
    expect(unique(calls.map(([role, , operation]) => `${role} ${operation}`)).sort()).toEqual([
      "control-plane attach-volume",
      "control-plane get-object",
      "control-plane put-object",
      "nodes get-object",
    ]);
    for (const [role, service, operation, container, subject, onlyIfAbsent] of calls) {
      const about = `${role} ${operation} ${subject}`;
      if (service === "s3api") {
        expect(container).toBe(BUCKET);
        const action = operation === "get-object" ? "s3:GetObject" : "s3:PutObject";
        const context = onlyIfAbsent ? { "s3:if-none-match": onlyIfAbsent } : {};
        expect(await mayUseObject(policies, role, action, subject, context), about).toBe(true);
        continue;
      }
      const call = { principal: roleArn(role), action: "ec2:AttachVolume", policy: policies[role] };
      const instance = `arn:aws:ec2:us-west-2:111122223333:instance/${container}`;
      const context = Object.fromEntries(
        Object.entries(cluster.compiled.instanceTags).map(([key, value]) => [`aws:ResourceTag/${key}`, value]),
      );
      expect(await allows({ ...call, resource: volumeArn(subject) }), about).toBe(true);
      expect(await allows({ ...call, resource: instance, context }), about).toBe(true);
    }
    expect(await mayUseObject(policies, "nodes", "s3:GetObject", "pki/bundle.json")).toBe(false);
  });
});
