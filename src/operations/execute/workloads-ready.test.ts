import { expect, test } from "vitest";
import { isAvailable } from "./workloads-ready.ts";

const partition = { updateStrategy: { rollingUpdate: { partition: 3 } } };

test.each([
  ["a finished rollout", {}, { replicas: 4, readyReplicas: 3, updatedReplicas: 4 }, true],
  ["a set whose first new pod crashes", {}, { replicas: 4, readyReplicas: 3, updatedReplicas: 1 }, false],
  ["a set that is rolled up to its partition", partition, { replicas: 4, readyReplicas: 4, updatedReplicas: 1 }, true],
  [
    "a DaemonSet whose first new pod crashes",
    {},
    { desiredNumberScheduled: 4, numberReady: 3, updatedNumberScheduled: 1 },
    false,
  ],
  ["a DaemonSet with no nodes", {}, { desiredNumberScheduled: 0, numberReady: 0 }, true],
])("%s", (_, spec, status, expected) => expect(isAvailable({ spec: { replicas: 4, ...spec }, status })).toBe(expected));
