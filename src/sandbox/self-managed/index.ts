import { BUCKET_KEYS } from "../../facts/self-managed.ts";
import { groupBy } from "../../util/values.ts";
import type { Place, RecordedCall } from "../protocol.ts";
import type { World } from "../world.ts";
import { SimulatedSelfManagedCluster } from "./cluster.ts";
import { readMachines } from "./machines.ts";

const WATCHED = [BUCKET_KEYS.addons, BUCKET_KEYS.order, BUCKET_KEYS.restore];

/** Plays the part of a self-managed cluster's machines. */
export function watchSelfManaged(world: World): void {
  /** By account and region, and then by bucket. A place is here once it has a bucket with add-ons in it. */
  const places = new Map<string, Map<string, SimulatedSelfManagedCluster>>();
  let busy = Promise.resolve();

  const sync = async (place: Place, clusters: Map<string, SimulatedSelfManagedCluster>): Promise<void> => {
    const online = (await readMachines(world, place)).filter((machine) => machine.online);
    for (const [bucket, machines] of groupBy(online, ({ settings }) => settings.bucket))
      await clusters.get(bucket)?.sync(machines);
  };

  world.observers.push(async (call: RecordedCall) => {
    const place = { account: call.account, region: call.region };
    const id = Object.values(place).join();
    const [, bucket = "", key = ""] = call.service === "s3" ? (/^\/([^/]+)\/?(.*)/.exec(call.url.pathname) ?? []) : [];
    if (key === BUCKET_KEYS.addons && !places.get(id)?.has(bucket))
      places.set(id, (places.get(id) ?? new Map()).set(bucket, new SimulatedSelfManagedCluster(world, place, bucket)));
    const clusters = places.get(id);
    if (!clusters) return;
    if (call.method === "DELETE" && key === "" && call.url.search === "") {
      await clusters.get(bucket)?.stop();
      clusters.delete(bucket);
    } else if (call.service === "autoscaling" || (call.method === "PUT" && WATCHED.includes(key))) {
      busy = busy.then(() => sync(place, clusters)).catch(console.error);
    }
  });
}
