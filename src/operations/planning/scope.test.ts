import { expect, test } from "vitest";
import { mayRollControlPlane } from "./scope.ts";

const restarting = (...path) => [{ path, restartsNodes: true }];

test.each([
  ["a whole run", undefined, [], true],
  ["--only a group", ["a"], restarting("nodeGroups", "a"), false],
  ["--only the control plane", ["a"], restarting("controlPlane"), true],
])("%s may replace members", (_, targets, changes, expected) =>
  expect(mayRollControlPlane({ targets }, changes)).toBe(expected),
);
