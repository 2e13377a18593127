import { expect, test } from "vitest";
import { budgetObstacles, selects } from "./budgets.ts";

const where = (key, operator, ...values) => ({ matchExpressions: [{ key, operator, values }] });

test.each([
  [undefined, false],
  [{}, true],
  [{ matchLabels: { app: "web" } }, true],
  [{ matchLabels: { app: "web", tier: "front" } }, false],
  [where("app", "In", "api", "web"), true],
  [where("tier", "In", "front"), false],
  [where("app", "NotIn", "web"), false],
  [where("tier", "NotIn", "front"), true],
  [where("app", "Exists"), true],
  [where("tier", "Exists"), false],
  [where("app", "DoesNotExist"), false],
  [where("tier", "DoesNotExist"), true],
])("%j selects app=web: %s", (selector, expected) => {
  expect(selects(selector, { app: "web" })).toBe(expected);
});

const pod = (name, phase = "Running") => ({ metadata: { namespace: "shop", name }, status: { phase } });
const budget = (name, disruptionsAllowed = 1, namespace = "shop") => ({
  metadata: { namespace, name },
  spec: { selector: {} },
  status: { disruptionsAllowed, currentHealthy: 1 },
});

test.each([
  ["an open budget", [budget("a")], [pod("web")], []],
  ["a closed budget", [budget("a", 0)], [pod("web")], ["shop/a allows no eviction"]],
  ["a closed budget of pods elsewhere", [budget("a", 0, "other")], [pod("web")], []],
  ["two budgets", [budget("a"), budget("b")], [pod("web")], ["shop/web is under 2 disruption budgets (a, b)"]],
  ["two budgets on many pods", [budget("a"), budget("b")], [pod("x"), pod("y")], ["shop/x and 1 more are under 2"]],
  ["two budgets in two namespaces", [budget("a"), budget("b", 1, "other")], [pod("web")], []],
  ["two budgets on a pod that has not started", [budget("a"), budget("b")], [pod("web", "Pending")], []],
])("%s", (_, budgets, pods, expected) => {
  expect(budgetObstacles(budgets, pods).map(({ message }) => message)).toEqual(
    expected.map((text) => expect.stringContaining(text)),
  );
});
