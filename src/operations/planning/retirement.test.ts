import { expect, test } from "vitest";
import { node } from "../../../test/support/nodes.ts";
import { inRetirementOrder, needsSurge, surgeMark, surplusCount } from "./retirement.ts";

const instances = ["fresh", "stale", "surged", "sick", "unjoined"].map((id) => ({ id, stale: id !== "fresh" }));
const nodes = [node("fresh"), node("stale"), node("surged", surgeMark(4).metadata), node("sick", { ready: false })];
const ids = (machines) => machines.map(({ id }) => id);

test.each([
  [5, ["sick", "unjoined", "surged", "stale", "fresh"], ["surged"]],
  [4, ["sick", "unjoined", "stale", "surged", "fresh"], []],
])("after a roll that began at 4, a group of %i loses its machines in order", (desired, order, surged) => {
  const machines = inRetirementOrder({ instances, desired }, nodes);
  expect(ids(machines)).toEqual(order);
  expect(ids(machines.filter((machine) => !needsSurge(machine, desired)))).toEqual(surged);
});

test.each([
  [{ min: 1, max: 5 }, 0],
  [{ min: 1, max: 3 }, 2],
  [{ min: 1, max: 9, desired: 4 }, 1],
  [{ min: 7, max: 9 }, 0],
])("%j leaves no room for %i of 5", (group, expected) => {
  expect(surplusCount(group, { desired: 5, instances })).toBe(expected);
});
