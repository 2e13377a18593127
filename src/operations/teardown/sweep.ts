import { setTimeout as sleep } from "node:timers/promises";
import { type ControllerCreated, findInVpc, findVolumes, type Site } from "../../cloud/controller-created.ts";
import type { Cluster } from "../../model/cluster.ts";
import { SlipwayError } from "../../util/errors.ts";
import { task } from "../../util/events.ts";
import { waitFor } from "../../util/wait.ts";
import type { Session } from "../context/session.ts";
import { madeByOurCluster, type Surroundings } from "./surroundings.ts";

const SWEEP_SECONDS = 10 * 60;

/** These appear while a cluster is going down, so the list of what goes has them by kind. */
export const BY_KIND: Partial<Record<ControllerCreated["kind"], string>> = {
  interface: "any network interface that its nodes leave behind",
  instance: "any instance that Karpenter starts meanwhile",
};

export function titleOf({ kind, name }: ControllerCreated): string {
  return `${kind} ${name}`;
}

/** Removes what the cluster's controllers made in AWS, and nothing that `listed` does not have. */
export class Sweep {
  private listed = new Set<string>();

  constructor(
    private readonly session: Session,
    private readonly cluster: Cluster,
    private readonly around: Surroundings,
    private readonly deleteVolumes: boolean,
  ) {}

  /** What is tagged with the cluster's name, by what will become of it. This is what the user is asked about. */
  async list(): Promise<Record<"goes" | "kept" | "unproven", ControllerCreated[]>> {
    const found = (await Promise.all([findInVpc(this.site), findVolumes(this.site)])).flat();
    const ours = found.filter((thing) => madeByOurCluster(this.cluster, this.around, thing));
    const goes = ours.filter(({ kind }) => kind !== "volume" || this.deleteVolumes);
    this.listed = new Set(goes.map(({ id }) => id));
    return {
      goes,
      kept: ours.filter((thing) => !goes.includes(thing)),
      unproven: found.filter((thing) => !ours.includes(thing)),
    };
  }

  async requireNothingNew(): Promise<void> {
    const unlisted = (await this.find(false)).filter((thing) => !this.isListed(thing));
    if (unlisted.length === 0) return;
    throw new SlipwayError(`These were made after the list of what goes: ${unlisted.map(titleOf).join(", ")}.`, {
      fix: "Run `down` again, which lists them too.",
    });
  }

  /** Nodes leave interfaces behind as they end, and the engine waits for a subnet to come free, so this runs beside it. */
  async during(work: Promise<void>, clusterIsGone: () => Promise<boolean>): Promise<void> {
    const over = new AbortController();
    const sweeping = (async () => {
      while (!over.signal.aborted) {
        // EKS's own security group is among them, and goes with the cluster.
        await Promise.all([this.find(false), clusterIsGone()])
          .then(([things, gone]) => this.remove(things.filter(({ kind }) => gone || kind !== "security group")))
          .catch(() => {});
        await sleep(5000, undefined, { signal: over.signal }).catch(() => {});
      }
    })();
    await work.finally(() => {
      over.abort();
      return sweeping;
    });
  }

  async finish(): Promise<void> {
    let left: string[] = [];
    const swept = async (): Promise<boolean> => {
      left = await this.remove(await this.find(this.deleteVolumes));
      return left.length === 0;
    };
    await task(this.session.emit, "Sweeping", async () => {
      if (await waitFor(swept, { seconds: SWEEP_SECONDS, signal: this.session.signal }))
        return this.requireNothingNew();
      throw new SlipwayError(`The cluster is gone, and these could not be removed:\n${left.join("\n")}`, {
        fix: "Remove what uses them, and run `down` again.",
      });
    });
  }

  private get site(): Site {
    return { aws: this.session.aws, cluster: this.cluster.name, vpcId: this.around.vpcId };
  }

  private isListed({ id, kind }: ControllerCreated): boolean {
    return this.listed.has(id) || kind in BY_KIND;
  }

  private async find(withVolumes: boolean): Promise<ControllerCreated[]> {
    const found = (await Promise.all([findInVpc(this.site), withVolumes ? findVolumes(this.site) : []])).flat();
    return found.filter((thing) => madeByOurCluster(this.cluster, this.around, thing));
  }

  /** Gives those that would not go yet. Many wait for another, or for AWS to let go of them. */
  private async remove(things: ControllerCreated[]): Promise<string[]> {
    const left: string[] = [];
    for (const thing of things.filter((each) => this.isListed(each))) {
      await thing.remove().then(
        () => thing.kind === "instance" || this.session.note(`Removed the ${titleOf(thing)}.`),
        (error) => left.push(`${titleOf(thing)}: ${error.message}`),
      );
    }
    return left;
  }
}
