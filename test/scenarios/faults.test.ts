import fc from "fast-check";
import { beforeAll, describe, expect, test } from "vitest";
import { merge } from "../../src/util/values.ts";
import { MINIMAL, userFolder } from "../support/folder.ts";
import { interrupt } from "../support/interrupts.ts";
import { chartOf, claim, crd } from "../support/objects.ts";
import { deployment } from "../support/workloads.ts";

// Each cycle kills one `up` and one `down`. `npm run test:faults` runs the whole set.
const CYCLES = Number(process.env.FAULT_CYCLES ?? 2);
const CONFIG = merge(MINIMAL, {
  network: { zones: 2, nat: "single" },
  storageClasses: false,
  nodeGroups: { general: { min: 1 } },
  serviceAccounts: { "shop/api": {} },
  manifests: [crd("Note"), claim("data", "shop")],
});
const VICTIMS = ["both", "engine", "both", "slipway"];

async function cycle(folder, disturb = async () => {}) {
  folder.write("slipway.yaml", { ...CONFIG, charts: { web: chartOf(folder, "web", [deployment("web", 1)]) } });
  const sandbox = await folder.sandbox();
  const seen = {};
  for (const command of ["up", "down"]) {
    const earlier = (await sandbox.record()).length;
    await disturb(command, sandbox);
    await folder.run(command, "--sandbox", "--yes");
    await sandbox.setConditions({});
    const calls = (await sandbox.record()).slice(earlier);
    seen[command] = { inventory: await sandbox.inventory(), calls };
    if (command === "down") continue;
    expect((await folder.json("plan", "--sandbox")).changes).toEqual([]);
    const kubectl = await folder.kubectl();
    seen.up.inventory.push((await kubectl("get", "crd,pvc,serviceaccounts,deployments", "-A", "-o", "name")).stdout);
  }
  await folder.discard();
  return seen;
}

describe("whatever happens to a run, the same command finishes the job", () => {
  const [calm, stormy] = [userFolder(), userFolder()];
  let undisturbed;
  beforeAll(async () => {
    undisturbed = await cycle(calm);
  });
  const expectSameEnd = (seen) => {
    expect(seen.up.inventory).toEqual(undisturbed.up.inventory);
    expect(seen.down.inventory).toEqual(undisturbed.down.inventory);
  };

  test.concurrent("with a fifth of all calls throttled or failed", async () => {
    const seen = await cycle(stormy, (_, sandbox) => sandbox.setConditions({ failureRate: 0.2, seed: 7 }));
    expectSameEnd(seen);
    expect(seen.up.calls.filter(({ outcome }) => outcome === "failed").length / seen.up.calls.length).toBeGreaterThan(
      0.15,
    );
  });

  // One point in each equal share of a run's writes, so that few cycles still spread over all of it.
  const offsets = fc.sample(fc.integer({ min: 0, max: 999 }), { seed: 2027, numRuns: CYCLES, unbiased: true });
  for (const [index, offset] of offsets.entries()) {
    const folder = userFolder();
    const fault = { victim: VICTIMS[index % VICTIMS.length], loseFolder: index % 3 !== 1 };
    test.concurrent(`kill -9 of ${fault.victim}, ${fault.loseFolder ? "without" : "with"} the folder, at point ${index + 1}`, async () => {
      const seen = await cycle(folder, async (command) => {
        const writes = undisturbed[command].calls.filter(({ write }) => write).length;
        // The last few writes are left out: how many heartbeats a run makes depends on how long it takes.
        const write = 1 + Math.floor(((index + offset / 1000) / CYCLES) * (writes - 4));
        const call = await interrupt(folder, command, { ...fault, write });
        expect(call, `${command} made fewer than ${write} writes`).toBeDefined();
        console.log(`point ${index + 1}: ${command} killed at write ${write} of ${writes}, ${call}`);
      });
      expectSameEnd(seen);
      expect(seen.up.calls.filter(({ action }) => action === "CreateCluster" || action === "CreateVpc")).toHaveLength(
        2,
      );
    });
  }
});
