import { execFile } from "node:child_process";
import { randomUUID } from "node:crypto";
import { mkdir, mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { promisify } from "node:util";
import type { SandboxTools } from "../../toolchain/sandbox-tools.ts";
import { waitFor } from "../../util/wait.ts";
import { freePort, startProgram, stopProgram } from "../processes.ts";
import { Api } from "./api.ts";
import { createPki, type Pki } from "./pki.ts";

export interface KubernetesOptions {
  serviceCidr: string;
  issuer: string;
  /** Where the API server sends the tokens that it does not know. */
  tokenReviewUrl?: string;
  /** With one of its own, the API server also accepts client certificates that its CA signed. */
  pki?: Pki;
  port?: number;
  /** An etcd snapshot to start from. */
  snapshot?: Buffer;
}

/** A real etcd, API server, controller manager and scheduler, on loopback. */
export interface LocalKubernetes {
  api: Api;
  ca: string;
  snapshot(): Promise<Buffer>;
  stop(): Promise<void>;
}

type ProgramFlags = Record<string, string | number | boolean | undefined>;

/** etcd 3.4 cannot serve streaming lists. */
const WITHOUT_STREAMING = "WatchListClient=false";
const NEVER = "87600h";

export async function startKubernetes(
  { folder: root, tools }: { folder: string; tools: SandboxTools },
  options: KubernetesOptions,
): Promise<LocalKubernetes> {
  await mkdir(join(root, "clusters"), { recursive: true });
  const folder = await mkdtemp(join(root, "clusters", "cluster-"));
  const [pki, etcdPort, peerPort, port] = await Promise.all([
    options.pki ?? createPki(),
    freePort(),
    freePort(),
    options.port ?? freePort(),
  ]);
  const [url, etcd, peer, token] = [
    `https://127.0.0.1:${port}`,
    `http://127.0.0.1:${etcdPort}`,
    `http://127.0.0.1:${peerPort}`,
    randomUUID(),
  ];
  const file = async (name: string, content: string | object): Promise<string> => {
    await writeFile(join(folder, name), typeof content === "string" ? content : JSON.stringify(content), {
      mode: 0o600,
    });
    return join(folder, name);
  };
  const programs: ReturnType<typeof startProgram>[] = [];
  const run = (program: string, flags: ProgramFlags): void => {
    const args = asArguments(flags);
    programs.push(startProgram(tools.program(program), args, join(folder, `${program}.log`), { GOGC: "300" }));
  };

  const member = {
    "data-dir": join(folder, "etcd"),
    "initial-advertise-peer-urls": peer,
    "initial-cluster": `default=${peer}`,
  };
  const saved = join(folder, "snapshot.db");
  const etcdctl = (...args: string[]): Promise<unknown> => promisify(execFile)(tools.program("etcdctl"), args);
  if (options.snapshot) {
    await writeFile(saved, options.snapshot);
    await etcdctl("snapshot", "restore", saved, ...asArguments(member));
  }
  const snapshot = (): Promise<Buffer> =>
    etcdctl("--endpoints", etcd, "snapshot", "save", saved).then(() => readFile(saved));
  run("etcd", {
    ...member,
    "listen-client-urls": etcd,
    "advertise-client-urls": etcd,
    "listen-peer-urls": peer,
    "heartbeat-interval": 50,
    "election-timeout": 250,
    "unsafe-no-fsync": true,
  });
  const [ca, serviceAccountKey] = [await file("ca.crt", pki.ca), await file("sa.key", pki.serviceAccountKey)];
  run("kube-apiserver", {
    "etcd-servers": etcd,
    "bind-address": "127.0.0.1",
    "advertise-address": "127.0.0.1",
    "secure-port": port,
    "endpoint-reconciler-type": "none",
    "service-cluster-ip-range": options.serviceCidr,
    "tls-cert-file": await file("server.crt", pki.certificate),
    "tls-private-key-file": await file("server.key", pki.key),
    "client-ca-file": options.pki && ca,
    "token-auth-file": await file("tokens.csv", `${token},sandbox,sandbox,system:masters\n`),
    "authentication-token-webhook-config-file":
      options.tokenReviewUrl && (await file("review.json", kubeconfig({ server: options.tokenReviewUrl }, {}))),
    "authentication-token-webhook-version": "v1",
    "authentication-token-webhook-cache-ttl": "0s",
    "authorization-mode": "Node,RBAC",
    "service-account-issuer": options.issuer,
    "service-account-key-file": serviceAccountKey,
    "service-account-signing-key-file": serviceAccountKey,
    "allow-privileged": true,
    // No container runs, so no webhook could answer, and whatever else is bound for a pod must not leave this machine.
    "disable-admission-plugins": "MutatingAdmissionWebhook,ValidatingAdmissionWebhook",
    "egress-selector-config-file": await file("egress.json", DEAD_END),
    "feature-gates": `WatchList=false,${WITHOUT_STREAMING},MutatingAdmissionPolicy=true`,
    "runtime-config": "admissionregistration.k8s.io/v1beta1=true",
  });

  const api = new Api(url, pki.ca, token);
  const stop = async (): Promise<void> => {
    api.close();
    for (const program of programs) stopProgram(program);
    await rm(join(folder, "etcd"), { recursive: true, force: true, maxRetries: 10 });
  };
  const died = (): boolean => programs.some(({ exitCode }) => exitCode !== null);
  const serving = (): Promise<unknown> =>
    api.get("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings/cluster-admin").then(
      (found) => found && api.get("/api/v1/namespaces/kube-system"),
      () => false,
    );
  if (!(await waitFor(async () => died() || serving(), { seconds: 300 })) || died()) {
    await stop();
    throw new Error(`Kubernetes did not start. Its logs are in ${folder}.`);
  }

  const client = await file("admin.json", kubeconfig({ server: url, "certificate-authority": ca }, { token }));
  const common = {
    kubeconfig: client,
    "leader-elect": false,
    "secure-port": 0,
    "kube-api-qps": 200,
    "kube-api-burst": 400,
    "feature-gates": WITHOUT_STREAMING,
  };
  // Simulated nodes send no heartbeats.
  run("kube-controller-manager", {
    ...common,
    "service-account-private-key-file": serviceAccountKey,
    "root-ca-file": ca,
    "node-monitor-grace-period": NEVER,
    "node-startup-grace-period": NEVER,
  });
  run("kube-scheduler", common);
  return { api, ca: pki.ca, snapshot, stop };
}

function asArguments(flags: ProgramFlags): string[] {
  return Object.entries(flags).flatMap(([name, value]) => (value === undefined ? [] : [`--${name}=${value}`]));
}

const DEAD_END = {
  apiVersion: "apiserver.k8s.io/v1beta1",
  kind: "EgressSelectorConfiguration",
  egressSelections: [
    {
      name: "cluster",
      connection: {
        proxyProtocol: "HTTPConnect",
        transport: { uds: { udsName: "/dev/null/no-container-runs-in-the-sandbox" } },
      },
    },
  ],
};

function kubeconfig(cluster: object, user: object): object {
  const name = "sandbox";
  return {
    apiVersion: "v1",
    kind: "Config",
    clusters: [{ name, cluster }],
    users: [{ name, user }],
    contexts: [{ name, context: { cluster: name, user: name } }],
    "current-context": name,
  };
}
