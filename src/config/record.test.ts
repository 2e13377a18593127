import { describe, expect, test } from "vitest";
import * as z from "zod";
import { fixture } from "../../test/support/released/fixtures.ts";
import { keysOf, strandedKeys } from "../../test/support/released/keys.ts";
import { KEYS, pinned } from "../../test/support/released/pins.ts";
import { merge } from "../util/values.ts";
import { formatRecord, MIGRATIONS, parseRecord } from "./record.ts";
import { configSchema } from "./schema.ts";

const { applied } = parseRecord(fixture("eks").object("aws.tfstate").outputs.slipway.value);
const today = JSON.parse(formatRecord(applied));
const recordWith = (patch) => JSON.stringify(merge(today, patch));
const renaming =
  (from, to) =>
  ({ [from]: value, ...rest }) => ({ ...rest, ...(value !== undefined && { [to]: value }) });

test("a record reads back as it was written", () => {
  expect(parseRecord(formatRecord(applied))).toEqual({ applied });
});

describe("a key that was renamed twice", () => {
  const migrations = [renaming("pools", "groups"), renaming("groups", "nodeGroups")];
  const { nodeGroups, ...rest } = today.config;
  const recordOf = (format, key) => JSON.stringify({ ...today, format, config: { ...rest, [key]: nodeGroups } });

  test.each([
    [1, "pools"],
    [2, "groups"],
    [3, "nodeGroups"],
  ])("is read from format %i, where it is %s", (format, key) => {
    expect(parseRecord(recordOf(format, key), migrations)).toEqual({ applied });
  });

  test("is not migrated by a step that came before the record", () => {
    expect(parseRecord(recordOf(2, "pools"), migrations).incomplete.message).toContain("cannot read pools");
  });
});

test("a newer format is refused", () => {
  const format = today.format + 1;
  expect(() => parseRecord(recordWith({ format }))).toThrow(
    `newer Slipway: its record has format ${format}, and this one knows up to ${today.format}.`,
  );
});

test("what cannot be read is named and left out, and the rest still says whose state it is", () => {
  const config = { teleport: true, nodeGroups: { general: { capacity: "borrowed" } } };
  const { applied: rest, incomplete } = parseRecord(recordWith({ config }));
  expect(incomplete.message).toContain("cannot read teleport, nodeGroups.general.capacity in");
  expect(rest).toEqual(applied);
});

test.each([
  ["{", "it is not JSON"],
  ["null", "it has no format or config"],
  [recordWith({ format: "1" }), "it has no format or config"],
  [recordWith({ format: 0 }), "it has no format or config"],
  [recordWith({ config: { name: [] } }), "it is not valid at name"],
])("damaged record %# is refused, and not blamed on a newer Slipway", (text, reason) => {
  expect(() => parseRecord(text)).toThrow(`The state's record of its config cannot be read: ${reason}.`);
});

test("every released key is in the schema, or a migration takes it away", () => {
  expect(pinned(KEYS)).toContain("nodeGroups.*.min");
  expect(strandedKeys(pinned(KEYS), configSchema, MIGRATIONS), "Append a migration in record.ts.").toEqual([]);
});

test("a renamed key is stranded until a migration gives it its new name", () => {
  const groups = z.record(z.string(), z.strictObject({ zones: z.array(z.string()) }));
  const released = keysOf(z.strictObject({ pools: groups }));
  const stranded = (...migrations) => strandedKeys(released, z.strictObject({ groups }), migrations);
  expect(stranded()).toEqual(["pools.*.zones.[]"]);
  expect(stranded(renaming("pools", "typo"))).toEqual(["pools.*.zones.[]"]);
  expect(stranded(renaming("pools", "groups"))).toEqual([]);
});
