import { Aws, type Caller } from "../../cloud/aws.ts";
import type { Kubernetes } from "../../cloud/kubernetes.ts";
import type { Target } from "../../cloud/target.ts";
import type { Project } from "../../config/project.ts";
import type { Config } from "../../config/schema.ts";
import { SlipwayError } from "../../util/errors.ts";
import type { Emit } from "../../util/events.ts";
import type { Options } from "./options.ts";
import { type Platform, platformFor } from "./platform.ts";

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

  private constructor(
    readonly project: Project,
    readonly target: Target,
    readonly aws: Aws,
    readonly caller: Caller,
    { onEvent, signal, takeOver = [] }: Options,
  ) {
    this.config = { ...project.config, state: target.state };
    this.emit = onEvent ?? (() => {});
    this.signal = signal;
    this.takeOver = takeOver;
    this.platform = platformFor(this);
  }

  static async open(project: Project, target: Target, options: Options): Promise<Session> {
    const { region, assumeRole, account } = project.config;
    const aws = new Aws({ env: target.env, region, role: target.role ?? assumeRole });
    const caller = await aws.caller();
    if (account && account !== caller.account) throw wrongAccount(caller, account, "config");
    return new Session(project, target, aws, caller, options);
  }

  /** A session for another cluster of the same account. */
  withConfig(changes: Partial<Config>): Promise<Session> {
    return Session.open({ ...this.project, config: { ...this.project.config, ...changes } }, this.target, {
      signal: this.signal,
    });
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
