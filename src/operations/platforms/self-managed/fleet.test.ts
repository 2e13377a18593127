import { expect, test } from "vitest";
import { fixture } from "../../../../test/support/released/fixtures.ts";
import { PROTOCOL } from "../../../facts/self-managed.ts";
import { mapValues } from "../../../util/values.ts";
import { Fleet, problemOf } from "./fleet.ts";

const { object } = fixture("self-managed");
const MEMBERS = ["a", "b", "c"];
const shapeOf = (message) => mapValues(message, (value) => typeof value);

/** Three machines that start from the released reports, and read the keys that the released scripts read. */
function releasedFleet(changes = {}) {
  const reports = MEMBERS.map((key) => [`reports/${key}.json`, { ...object(`reports/${key}.json`), ...changes[key] }]);
  const bucket = new Map(reports);
  const sent = [];
  const store = {
    read: async (key) => bucket.get(key),
    async write(key, value) {
      const message = JSON.parse(JSON.stringify(value));
      bucket.set(key, message);
      sent.push([key, message]);
      for (const [, report] of reports) {
        report.order = bucket.get("orders/order.json")?.id;
        report.snapshot = bucket.get("orders/order.json")?.snapshot?.key ?? report.snapshot;
        report.generation = bucket.get("orders/restore.json")?.generation ?? report.generation;
      }
    },
  };
  const members = MEMBERS.map((key) => ({ key, instance: { id: object(`reports/${key}.json`).instance } }));
  return { fleet: new Fleet(store, async () => members), sent };
}

test("a released report has no version, and is understood", async () => {
  expect(object("reports/a.json")).not.toHaveProperty("protocol");
  expect((await releasedFleet().fleet.machines()).map(problemOf)).toEqual([undefined, undefined, undefined]);
});

test("while one machine is as released, all get the released messages, marked as version 1", async () => {
  const { fleet, sent } = releasedFleet({ a: { protocol: PROTOCOL }, b: { protocol: PROTOCOL } });
  const name = await fleet.snapshot();
  await fleet.restore(name);
  for (const [key, { protocol, snapshot, ...rest }] of sent) {
    expect(protocol).toBe(1);
    expect(shapeOf(rest)).toEqual(shapeOf(object(key)));
  }
  const key = `backups/${name}.db.gz`;
  expect(sent.flatMap(([, { snapshot }]) => snapshot ?? [])).toEqual([{ key, member: "a" }]);
  expect(sent).toContainEqual(["orders/restore.json", expect.objectContaining({ key })]);
});

test.each(["machines", "untilWell", "snapshot", "restore"])(
  "%s refuses a machine that speaks a newer protocol, and sends nothing",
  async (method) => {
    const { fleet, sent } = releasedFleet({ b: { protocol: PROTOCOL + 1 } });
    await expect(fleet[method]("any")).rejects.toThrow(
      `member b was set up by a newer Slipway: it speaks protocol ${PROTOCOL + 1}, and this one knows up to ${PROTOCOL}.`,
    );
    expect(sent).toEqual([]);
  },
);
