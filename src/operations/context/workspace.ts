import { rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type Lease, type LeaseAddress, readLease } from "../../cloud/lease.ts";
import { readSecret } from "../../cloud/secrets.ts";
import {
  type BucketAddress,
  bucketExists,
  ensureStateBucket,
  objectExists,
  readEncryption,
} from "../../cloud/state-bucket.ts";
import type { Environment } from "../../cloud/target.ts";
import { Engine } from "../../engine/engine.ts";
import { knownSecrets } from "../../engine/known-secrets.ts";
import { jsonValues } from "../../engine/redact.ts";
import { EMPTY_STATE, type RawState, type State } from "../../stacks/state.ts";
import { removeAbandonedFiles, temporaryFile } from "../../engine/temporary-files.ts";
import { SlipwayError } from "../../util/errors.ts";
import type { Cluster } from "../../model/cluster.ts";
import { backendOf, DEFAULT_ENCRYPTION, defaultBucket, type StackName, stateFolder } from "../../model/state.ts";
import { compileStacks, type Stacks } from "../../stacks/index.ts";
import { secretVariable } from "../../stacks/kubernetes/charts.ts";
import type { Stack } from "../../terraform/stack.ts";
import { packageFile } from "../../toolchain/paths.ts";
import { merge } from "../../util/values.ts";
import type { Session } from "./session.ts";

/** Where a reader works while a run may be at work in the stacks' own folders. */
const BESIDE = "beside";

/** The two stacks' engines, with the backend that holds their states. */
export class Workspace {
  readonly engines: Record<StackName, Engine>;
  readonly lease: LeaseAddress;
  /** A run that did not finish or, for a reader, one that is under way. */
  otherRun?: Lease;
  /** False until the first `up` in an account and region. */
  hasBackend = true;
  /** The stacks whose engine is ready to run. */
  readonly prepared = new Set<StackName>();

  /** Whether to plan while the state is still being read. Mostly the lock file is complete, and that is the plan. */
  plansEarly = false;

  /** States to plan from in place of the backend's, which stay as they are. */
  private readonly copies: Partial<Record<StackName, string>> = {};

  /** The secret values that the charts were last applied with. A rollback or an uninstall may repeat them. */
  private appliedSecrets: string[] = [];

  private constructor(
    private readonly session: Session,
    program: string,
    folder: string,
  ) {
    const { target, signal } = session;
    const engine = (stack: StackName): Engine =>
      new Engine(program, join(folder, stack), engineEnvironment(target.env), signal);
    this.engines = { aws: engine("aws"), kubernetes: engine("kubernetes") };
    this.engines.kubernetes.variables = {
      token_command: JSON.stringify([process.execPath, packageFile("dist", "slipway.js"), ...session.tokenArguments()]),
      chart_mirror: target.chartMirror,
      proxy_url: target.proxy,
    };
    this.lease = leaseAddress(session);
  }

  /** A reader keeps out of the folder of a run that may be at work in it. */
  static async open(session: Session, purpose: "reading" | "writing" = "reading"): Promise<Workspace> {
    const { aws, target, emit, config } = session;
    for (const parent of ["", BESIDE]) removeAbandonedFiles(join(target.workFolder, parent));
    const bucket = bucketOf(session);
    const found = bucketExists(aws, bucket.Bucket, bucket.ExpectedBucketOwner);
    // When the bucket is not ours to read, every call fails, and only the first says why.
    const explained = (error: unknown): Promise<never> => found.then(() => Promise.reject(error));
    const [program, exists, other, encryption] = await Promise.all([
      target.engine(emit),
      found,
      purpose === "reading" ? readLease(aws, leaseAddress(session)).catch(explained) : undefined,
      readEncryption(aws, bucket).catch(explained),
    ]);
    if (!exists && !ownsBucket(session)) {
      throw new SlipwayError(`There is no bucket ${bucket.Bucket}.`, {
        key: "state",
        fix: "Create it, or remove `state` and let Slipway make one.",
      });
    }
    const workspace = new Workspace(session, program, join(target.workFolder, other ? BESIDE : ""));
    workspace.hasBackend = exists || typeof config.state === "object";
    workspace.otherRun = other?.lease;
    workspace.lease.encryption = encryption ?? (ownsBucket(session) ? DEFAULT_ENCRYPTION : {});
    return workspace;
  }

  async createBackend(): Promise<void> {
    if (ownsBucket(this.session)) await ensureStateBucket(this.session.aws, bucketOf(this.session));
    this.hasBackend = true;
  }

  /** This run's role and the bucket's encryption go into the files, and not into the record of what was applied. */
  compile(cluster: Cluster): Stacks {
    return compileStacks({ ...cluster, role: this.session.aws.identity.role, stateEncryption: this.lease.encryption });
  }

  async prepare(stack: StackName, cluster: Cluster, adjust?: (stack: Stack) => void): Promise<Engine> {
    const [engine, copy] = [this.engines[stack], this.copies[stack]];
    const compiled = this.compile(cluster)[stack];
    adjust?.(compiled);
    const copyFile = temporaryFile(engine.folder, "state-copy");
    await engine.prepare({
      ...compiled.files(),
      ...((copy || !this.hasBackend) && localBackend(copy && basename(copyFile))),
    });
    if (copy) await writeFile(copyFile, copy, { mode: 0o600 });
    this.prepared.add(stack);
    return engine;
  }

  /** An engine that only renders charts, with the kubernetes stack's variables and secrets. */
  renderer(): Engine {
    const { program, folder, variables, secrets } = this.engines.kubernetes;
    const { target, signal } = this.session;
    const engine = new Engine(program, join(folder, "..", "render"), engineEnvironment(target.env), signal);
    return Object.assign(engine, { variables, secrets });
  }

  planFrom(stack: StackName, state: RawState): void {
    this.copies[stack] = JSON.stringify(state);
  }

  async discardPlans(): Promise<void> {
    for (const engine of Object.values(this.engines)) {
      await engine.discardPlan();
      await rm(temporaryFile(engine.folder, "state-copy"), { force: true });
    }
  }

  async state(stack: StackName, cluster: Cluster): Promise<State> {
    if (!this.hasBackend) return EMPTY_STATE;
    const engine = await this.prepare(stack, cluster);
    if (this.plansEarly && stack === "aws" && cluster.lock.zones.length > 0) engine.planEarly();
    const state = await engine.state();
    if (stack === "kubernetes") this.appliedSecrets = secretsIn(state);
    return state;
  }

  /** Where the state is an object that we can look for, a stack that was never applied costs no `init`. */
  async stateIfUsed(stack: StackName, cluster: Cluster): Promise<State> {
    const { type, settings } = backendOf(cluster, stack);
    const unused =
      type === "s3" &&
      typeof cluster.config.state !== "object" &&
      !(await objectExists(this.session.aws, bucketOf(this.session), String(settings.key)));
    return unused ? EMPTY_STATE : this.state(stack, cluster);
  }

  /** Hands the charts' secret values to the engine. */
  async readSecrets({ charts }: Cluster): Promise<void> {
    for (const secret of this.appliedSecrets) this.hide(secret);
    for (const { name, secretValues } of charts) {
      let values = {};
      for (const [path, source] of Object.entries(secretValues)) {
        const secret = await readSecret(this.session.aws, source, `charts.${name}.secretValues`);
        this.hide(secret);
        const steps = path.split(/(?<!\\)\./).map((step) => step.replaceAll("\\.", "."));
        values = merge(
          values,
          steps.reduceRight<unknown>((inner, step) => ({ [step]: inner }), secret),
        );
      }
      this.engines.kubernetes.variables[secretVariable(name)] = JSON.stringify(values);
    }
  }

  private hide(secret: unknown): void {
    // Hiding every `true` would hide no secret, and much of a message.
    if (typeof secret === "boolean") return;
    const text = typeof secret === "string" ? secret : JSON.stringify(secret);
    for (const secrets of [this.engines.kubernetes.secrets, knownSecrets]) secrets.add(text);
  }
}

/** A release that has secret values is marked by `set_wo_revision`, and they are the last of its values. */
function secretsIn({ resources }: State): string[] {
  return [...resources.values()].flatMap(({ attributes: { set_wo_revision, values } }) =>
    set_wo_revision && Array.isArray(values) ? jsonValues(String(values.at(-1))) : [],
  );
}

/** Lets the engine plan without the backend: before there is one, or from a copy of its state. */
function localBackend(path: string | undefined): Record<string, string> {
  return { "local_override.tf": `terraform {\n  backend "local" {${path ? ` path = "${path}" ` : ""}}\n}\n` };
}

function bucketOf({ config, caller }: Session): BucketAddress {
  const ours = defaultBucket(caller.account, config.region);
  const Bucket = stateFolder(config, caller.account)?.bucket ?? ours;
  return { Bucket, ExpectedBucketOwner: Bucket === ours ? caller.account : undefined };
}

function leaseAddress(session: Session): LeaseAddress {
  const { config, caller } = session;
  const prefix = stateFolder(config, caller.account)?.prefix ?? `${config.region}/${config.name}`;
  return { ...bucketOf(session), Key: `${prefix}/lease.json` };
}

/** Whether the bucket is the one that `up` creates. */
function ownsBucket(session: Session): boolean {
  return bucketOf(session).ExpectedBucketOwner !== undefined;
}

/** The providers must sign in as we do, and must never fall back on a kubeconfig that points at another cluster. */
function engineEnvironment(env: Environment): Environment {
  const unwanted = env.AWS_ACCESS_KEY_ID
    ? /^(KUBE|HELM_KUBE|TF_WORKSPACE|TF_DATA_DIR|AWS_(DEFAULT_)?PROFILE)/
    : /^(KUBE|HELM_KUBE|TF_WORKSPACE|TF_DATA_DIR)/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !unwanted.test(name)));
}
