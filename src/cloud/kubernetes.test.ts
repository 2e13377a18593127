import { once } from "node:events";
import { createServer } from "node:https";
import { expect, onTestFinished, test } from "vitest";
import { createPki } from "../sandbox/kubernetes/pki.ts";
import { Kubernetes } from "./kubernetes.ts";

const POD = { metadata: { namespace: "shop", name: "web" } };
const NODES = { resources: [{ kind: "Node", name: "nodes" }] };

/** A client of a server that gives these answers in turn. */
async function answering(...answers) {
  const { ca, certificate: cert, key } = await createPki();
  const server = createServer({ cert, key }, (_, response) => {
    const [code, body] = answers.shift();
    if (typeof body === "function") body(response.writeHead(code));
    else response.writeHead(code).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => server.close().closeAllConnections());
  return new Kubernetes({
    endpoint: `https://127.0.0.1:${server.address().port}`,
    certificateAuthority: btoa(ca),
    credential: async () => ({ token: "fake", expirationTimestamp: "2999-01-01T00:00:00Z" }),
  });
}

test.each([
  [429, "Cannot evict pod as it would violate the pod's disruption budget."],
  [500, "This pod has more than one PodDisruptionBudget, which the eviction subresource does not support."],
  [403, 'pods "web" is forbidden: unable to create new content in namespace shop because it is being terminated'],
  [403, 'admission webhook "guard" denied the request'],
])("an eviction answered with %i gives the reason at once: %s", async (code, message) => {
  const kubernetes = await answering([code, { message }], [201, {}]);
  expect(await kubernetes.evict(POD)).toBe(message);
});

test.each([
  [503, "unavailable"],
  [403, 'pods "web" is forbidden: User "me" cannot create resource "pods/eviction"'],
])("an eviction answered with %i is tried again: %s", async (code, message) => {
  const kubernetes = await answering([code, { message }], [201, {}]);
  expect(await kubernetes.evict(POD)).toBeUndefined();
});

test("a discovery that failed is not remembered", async () => {
  const kubernetes = await answering([400, { message: "no" }], [200, NODES], [200, { items: [] }]);
  await expect(kubernetes.nodes()).rejects.toThrow("no");
  expect(await kubernetes.nodes()).toEqual([]);
});

test("an answer that breaks off is asked for again", async () => {
  const breakOff = (response) => response.write("{", () => setTimeout(() => response.socket.write("garbage\r\n"), 50));
  const kubernetes = await answering([200, NODES], [200, breakOff], [200, { items: [] }]);
  expect(await kubernetes.nodes()).toEqual([]);
});
