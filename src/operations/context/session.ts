import { setMaxListeners } from "node:events";
import { Aws, type Caller } from "../../cloud/aws.ts";
import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { Target } from "../../cloud/target.ts";
import type { Project } from "../../config/project.ts";
import type { Config } from "../../config/schema.ts";
import { SlipwayError } from "../../util/errors.ts";
import type { Emit } from "../../util/events.ts";
import type { LiveControlPlane } from "../planning/observed.ts";
import type { Options } from "../planning/options.ts";
import type { Platform } from "./platform.ts";

/** One command's dealings with one cluster. */
export class Session {
  /** The project's config, with the target's backend. */
  readonly config: Config;
  readonly platform: Platform;
  readonly emit: Emit;
  readonly signal?: AbortSignal;
  /** What `--take-over` names. */
  readonly takeOver: string[];
  private api?: Kubernetes;

  constructor(
    readonly project: Project,
    readonly target: Target,
    readonly aws: Aws,
    readonly caller: Caller,
    { onEvent, signal, takeOver = [] }: Options,
    private readonly platformFor: (session: Session) => Platform,
  ) {
    this.config = { ...project.config, state: target.state };
    this.emit = onEvent ?? (() => {});
    this.signal = signal;
    // Every call in flight listens to it.
    if (signal) setMaxListeners(0, signal);
    this.takeOver = takeOver;
    this.platform = platformFor(this);
  }

  /** The control plane of another cluster of this account and kind, if it exists. */
  describeOther(name: string, region: string): Promise<LiveControlPlane | undefined> {
    const project = { ...this.project, config: { ...this.project.config, name, region } };
    const aws = new Aws({ ...this.aws.identity, region });
    return new Session(
      project,
      this.target,
      aws,
      this.caller,
      { signal: this.signal },
      this.platformFor,
    ).platform.describe();
  }

  note(message: string): void {
    this.emit({ type: "note", message });
  }

  /** The cluster's API, if it has one yet. */
  async kubernetes(): Promise<Kubernetes | undefined> {
    if (this.api) return this.api;
    const [live, { Kubernetes }] = await Promise.all([this.platform.describe(), import("../../cloud/kubernetes.ts")]);
    this.api = live?.connection && new Kubernetes(live.connection, this.signal);
    return this.api;
  }

  /** The arguments of the command that signs in to the cluster as this session does. */
  tokenArguments(role = this.aws.identity.role): string[] {
    return [
      "token",
      "--cluster",
      this.config.name,
      "--region",
      this.config.region,
      ...(role ? ["--role", role] : []),
      ...this.platform.tokenArguments,
    ];
  }
}

export function wrongAccount({ account, arn }: Caller, wanted: string, source: string): SlipwayError {
  return new SlipwayError(`The ${source} is for account ${wanted}, and you are ${arn} in ${account}.`, {
    key: "account",
    fix: "Switch to credentials for that account.",
  });
}

export function noCluster({ config }: Session): SlipwayError {
  return new SlipwayError(`There is no running cluster ${config.name} in ${config.region}.`, {
    fix: "Create it with `slipway up`.",
  });
}
