import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { inspect } from "node:util";
import { expect, onTestFinished, test } from "vitest";
import { Engine } from "./engine.ts";

const SECRET = 'first-"marker"\nsecond-marker';
const QUOTED = JSON.stringify(SECRET);
const FAILURE = JSON.stringify({
  type: "diagnostic",
  "@message": `Error: ${QUOTED}`,
  diagnostic: { severity: "error", summary: "Bad value", detail: `got ${QUOTED}`, snippet: { values: [SECRET] } },
});
const FOLLOWING = { onMessage() {}, async onStart() {} };

/** An engine that prints `output`, whatever it is asked. */
function standIn(output, exitCode, secret = SECRET) {
  const folder = mkdtempSync(join(tmpdir(), "slipway-test-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  writeFileSync(join(folder, "engine"), `#!/bin/sh\nprintf %s "$OUTPUT"\nexit ${exitCode}\n`, { mode: 0o700 });
  const engine = new Engine(join(folder, "engine"), folder, { OUTPUT: output });
  engine.secrets.add(secret);
  return engine;
}

test("no part of a failure holds a secret", async () => {
  const failure = await standIn(FAILURE, 1)
    .plan()
    .catch((error) => error);
  expect(failure.message).toContain('Bad value\ngot "(secret)"');
  expect(inspect(failure, { depth: null })).not.toContain("marker");
});

test("the account of a plan holds no secret", async () => {
  expect(await standIn(`+ name = ${QUOTED}`, 0).describe("plan")).toBe('+ name = "(secret)"');
});

test("no file holds a secret after an apply, and the journal holds all the rest", async () => {
  const engine = standIn(`${FAILURE}\npanic: ${SECRET}`, 1);
  await expect(engine.apply({}, FOLLOWING)).rejects.toThrow('Bad value\ngot "(secret)"');
  const read = (file) => readFileSync(join(engine.folder, file), "utf8");
  expect(readdirSync(engine.folder).map(read).join()).not.toContain("marker");
  expect(read("journal.jsonl")).toMatch(/Bad value.*\npanic: \(secret\)"\n\(secret\)\n$/);
});

test("a secret that is one of the engine's own words does not change what it reports", async () => {
  const messages = [
    { type: "apply_complete", hook: { resource: { addr: "helm_release.complete" }, action: "create" } },
    { type: "change_summary", "@message": "Apply complete!" },
  ];
  const seen = [];
  const engine = standIn(messages.map((message) => `${JSON.stringify(message)}\n`).join(""), 0, "complete");
  await engine.apply({}, { ...FOLLOWING, onMessage: (message) => seen.push(message) });
  expect(seen).toEqual(messages);
});
