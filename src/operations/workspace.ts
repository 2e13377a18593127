import { rm } from "node:fs/promises";
import { join } from "node:path";
import { type Lease, type LeaseAddress, readLease } from "../cloud/lease.ts";
import { readSecret } from "../cloud/secrets.ts";
import { bucketExists, ensureStateBucket, objectExists } from "../cloud/state-bucket.ts";
import type { Environment } from "../cloud/target.ts";
import { Engine } from "../engine/engine.ts";
import { EMPTY_STATE, type RawState, type State } from "../engine/state.ts";
import { SlipwayError } from "../errors.ts";
import type { Cluster } from "../model/cluster.ts";
import { backendOf, defaultBucket, type StackName, stateFolder } from "../model/state.ts";
import { compileStacks, type Stacks } from "../stacks/index.ts";
import { secretVariable } from "../stacks/kubernetes/charts.ts";
import type { Stack } from "../terraform/stack.ts";
import { packageFile } from "../toolchain/paths.ts";
import { merge } from "../values.ts";
import type { Session } from "./session.ts";

/** Lets the engine plan without the backend: before there is one, or from a copy of its state. */
const LOCAL_BACKEND = { "local_override.tf": 'terraform {\n  backend "local" {}\n}\n' };
const LOCAL_STATE = "terraform.tfstate";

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
    const { aws, caller, target, emit, config } = session;
    const address = leaseAddress(session);
    const [program, exists, other] = await Promise.all([
      target.engine(emit),
      bucketExists(aws, address.Bucket, ownsBucket(session) ? caller.account : undefined),
      purpose === "reading" ? readLease(aws, address) : undefined,
    ]);
    if (!exists && !ownsBucket(session)) {
      throw new SlipwayError(`There is no bucket ${address.Bucket}.`, {
        key: "state",
        fix: "Create it, or remove `state` and let Slipway make one.",
      });
    }
    const workspace = new Workspace(session, program, join(target.workFolder, other ? "beside" : ""));
    workspace.hasBackend = exists || typeof config.state === "object";
    workspace.otherRun = other?.lease;
    return workspace;
  }

  async createBackend(): Promise<void> {
    if (ownsBucket(this.session)) await ensureStateBucket(this.session.aws, this.lease.Bucket);
    this.hasBackend = true;
  }

  /** The role of this run goes into the providers and the backend, and not into the record of what was applied. */
  compile(cluster: Cluster): Stacks {
    return compileStacks({ ...cluster, role: this.session.aws.identity.role });
  }

  async prepare(stack: StackName, cluster: Cluster, adjust?: (stack: Stack) => void): Promise<Engine> {
    const copy = this.copies[stack];
    const compiled = this.compile(cluster)[stack];
    adjust?.(compiled);
    await this.engines[stack].prepare({
      ...compiled.files(),
      ...((copy || !this.hasBackend) && LOCAL_BACKEND),
      ...(copy && { [LOCAL_STATE]: copy }),
    });
    this.prepared.add(stack);
    return this.engines[stack];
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
    for (const [stack, engine] of Object.entries(this.engines)) {
      await engine.discardPlan();
      if (stack in this.copies) await rm(join(engine.folder, LOCAL_STATE), { force: true });
    }
  }

  async state(stack: StackName, cluster: Cluster): Promise<State> {
    if (!this.hasBackend) return EMPTY_STATE;
    const engine = await this.prepare(stack, cluster);
    if (this.plansEarly && stack === "aws" && cluster.lock.zones.length > 0) engine.planEarly();
    return engine.state();
  }

  /** Where the state is an object that we can look for, a stack that was never applied costs no `init`. */
  async stateIfUsed(stack: StackName, cluster: Cluster): Promise<State> {
    const { type, settings } = backendOf(cluster, stack);
    const unused =
      type === "s3" &&
      typeof cluster.config.state !== "object" &&
      !(await objectExists(this.session.aws, this.lease.Bucket, String(settings.key)));
    return unused ? EMPTY_STATE : this.state(stack, cluster);
  }

  /** Hands the charts' secret values to the engine. */
  async readSecrets({ charts }: Cluster): Promise<void> {
    for (const { name, secretValues } of charts) {
      let values = {};
      for (const [path, source] of Object.entries(secretValues)) {
        const secret = await readSecret(this.session.aws, source, `charts.${name}.secretValues`);
        if (secret) this.engines.kubernetes.secrets.add(String(secret));
        const steps = path.split(/(?<!\\)\./).map((step) => step.replaceAll("\\.", "."));
        values = merge(
          values,
          steps.reduceRight<unknown>((inner, step) => ({ [step]: inner }), secret),
        );
      }
      this.engines.kubernetes.variables[secretVariable(name)] = JSON.stringify(values);
    }
  }
}

function leaseAddress({ config, caller }: Session): LeaseAddress {
  const { bucket = defaultBucket(caller.account, config.region), prefix = `${config.region}/${config.name}` } =
    stateFolder(config, caller.account) ?? {};
  return { Bucket: bucket, Key: `${prefix}/lease.json` };
}

/** Whether the bucket is the one that `up` creates. */
function ownsBucket(session: Session): boolean {
  return leaseAddress(session).Bucket === defaultBucket(session.caller.account, session.config.region);
}

/** The providers must sign in as we do, and must never fall back on a kubeconfig that points at another cluster. */
function engineEnvironment(env: Environment): Environment {
  const unwanted = env.AWS_ACCESS_KEY_ID
    ? /^(KUBE|HELM_KUBE|TF_WORKSPACE|TF_DATA_DIR|AWS_(DEFAULT_)?PROFILE)/
    : /^(KUBE|HELM_KUBE|TF_WORKSPACE|TF_DATA_DIR)/;
  return Object.fromEntries(Object.entries(env).filter(([name]) => !unwanted.test(name)));
}
