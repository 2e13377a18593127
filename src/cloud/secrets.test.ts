import { expect, test } from "vitest";
import { readSecret } from "./secrets.ts";

const read = (source, answer, env = {}) =>
  readSecret({ identity: { env }, client: () => ({ send: async () => answer }) }, source, "charts.shop.secretValues");
const FIELD = { secretsManager: "shop/db", field: "password" };

test.each([
  ["The environment variable TOKEN is empty.", { env: "TOKEN" }, {}, { TOKEN: "" }],
  ["The environment variable TOKEN is empty.", { env: "TOKEN" }, {}, { TOKEN: " \n" }],
  ["The secret shop/db is empty.", { secretsManager: "shop/db" }, { SecretString: "" }],
  ["The secret shop/db is binary.", { secretsManager: "shop/db" }, { SecretBinary: new Uint8Array(1) }],
  ["The field password of the secret shop/db is empty.", FIELD, { SecretString: '{"password":""}' }],
  ["The field password of the secret shop/db is empty.", FIELD, { SecretString: '{"password":null}' }],
  ["The secret shop/db has no field password.", FIELD, { SecretString: "plain" }],
])("refuses: %s", async (message, source, answer, env) => {
  await expect(read(source, answer, env)).rejects.toMatchObject({ message, key: "charts.shop.secretValues" });
});

test.each([0, false, { user: "a" }])("a field may be %j", async (password) => {
  expect(await read(FIELD, { SecretString: JSON.stringify({ password }) })).toEqual(password);
});
