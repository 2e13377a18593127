import { rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { type LeaseAddress, type LeaseRecord, readLease } from "../../cloud/lease.ts";
import {
  type BucketAddress,
  bucketExists,
  ensureStateBucket,
  objectExists,
  readEncryption,
} from "../../cloud/state-bucket.ts";
import type { Environment } from "../../cloud/target.ts";
import { Engine } from "../../engine/engine.ts";
import { removeAbandonedFiles, temporaryFile } from "../../engine/temporary-files.ts";
import type { Cluster } from "../../model/cluster.ts";
import { backendOf, DEFAULT_ENCRYPTION, defaultBucket, type StackName, stateFolder } from "../../model/state.ts";
import { compileStacks, type Stacks } from "../../stacks/index.ts";
import { readState, type State } from "../../stacks/state.ts";
import type { Adjustments } from "../../terraform/stack.ts";
import type { RawState } from "../../terraform/state.ts";
import { SlipwayError } from "../../util/errors.ts";
import { packageFile } from "../../util/folders.ts";
import { remembered } from "../../util/values.ts";
import type { Session } from "./session.ts";

/** Where a reader works while a run may be at work in the stacks' own folders. */
const BESIDE = "beside";

/** The two stacks' engines, with the backend that holds their states. */
export class Workspace {
  readonly engines: Record<StackName, Engine>;
  /** States to plan from in place of the backend's, which stay as they are. */
  private readonly copies: Partial<Record<StackName, string>> = {};

  /** This run's role and the bucket's encryption go into the files, and not into the record of what was applied. */
  readonly compile = remembered(
    (cluster: Cluster): Stacks =>
      compileStacks({ ...cluster, role: this.session.aws.identity.role, stateEncryption: this.lease.encryption }),
  );

  private constructor(
    private readonly session: Session,
    readonly lease: LeaseAddress,
    /** For a reader: a run that is under way, or that did not finish. */
    readonly otherRun: LeaseRecord | undefined,
    private backendExists: boolean,
    program: string,
  ) {
    const { target, signal } = session;
    const folder = join(target.workFolder, otherRun ? BESIDE : "");
    const engine = (stack: StackName): Engine =>
      new Engine(program, join(folder, stack), engineEnvironment(target.env), signal);
    this.engines = { aws: engine("aws"), kubernetes: engine("kubernetes") };
    this.engines.kubernetes.variables = {
      token_command: JSON.stringify([process.execPath, packageFile("dist", "slipway.js"), ...session.tokenArguments()]),
      chart_mirror: target.chartMirror,
      proxy_url: target.proxy,
    };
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
    const lease = {
      ...leaseAddress(session),
      encryption: encryption ?? (ownsBucket(session) ? DEFAULT_ENCRYPTION : {}),
    };
    return new Workspace(session, lease, other?.lease, exists || typeof config.state === "object", program);
  }

  /** False until the first `up` in an account and region. */
  get hasBackend(): boolean {
    return this.backendExists;
  }

  async createBackend(): Promise<void> {
    if (ownsBucket(this.session)) await ensureStateBucket(this.session.aws, bucketOf(this.session));
    this.backendExists = true;
  }

  async prepare(stack: StackName, cluster: Cluster, adjustments?: Adjustments): Promise<Engine> {
    const [engine, copy] = [this.engines[stack], this.copies[stack]];
    const copyFile = temporaryFile(engine.folder, "state-copy");
    await engine.prepare({
      ...this.compile(cluster)[stack].files(adjustments),
      ...((copy || !this.hasBackend) && localBackend(copy && basename(copyFile))),
    });
    if (copy) await writeFile(copyFile, copy, { mode: 0o600 });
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

  /** Gives the stack's engine, ready to run, unless it has no state. One that was never applied then costs no `init`. */
  async engineInUse(stack: StackName, cluster: Cluster): Promise<Engine | undefined> {
    if (!this.hasBackend) return undefined;
    const { type, settings } = backendOf(cluster, stack);
    const canLook = stack === "kubernetes" && type === "s3" && typeof cluster.config.state !== "object";
    const unused = canLook && !(await objectExists(this.session.aws, bucketOf(this.session), String(settings.key)));
    return unused ? undefined : this.prepare(stack, cluster);
  }

  async state(stack: StackName, cluster: Cluster): Promise<State> {
    return stateOf(await this.engineInUse(stack, cluster));
  }
}

export async function stateOf(engine: Engine | undefined): Promise<State> {
  return readState(await engine?.pullState());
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
