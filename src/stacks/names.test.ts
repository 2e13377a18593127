import { readdirSync } from "node:fs";
import { parse } from "@cdktn/hcl2json";
import { expect, test } from "vitest";
import { EXAMPLES, followed, namesIn, stacksOf } from "../../test/support/released/names.ts";
import { NAMES, pinned } from "../../test/support/released/pins.ts";

test.each(EXAMPLES)("%s keeps its addresses and names", async (example) => {
  const stacks = await stacksOf(example);
  const produced = namesIn(stacks);
  const pins = followed(pinned(`${NAMES}/${example}.txt`), stacks);
  expect(
    pins.filter((line) => !produced.includes(line)),
    "Users' clusters have these. A name must stay, and an address needs a `moved` or a `removed` block.",
  ).toEqual([]);
  expect(
    produced.filter((line) => !pins.includes(line)),
    "These are new. `npm run pin` adds them.",
  ).toEqual([]);
});

test("no pinned example is gone", () => {
  expect(readdirSync(NAMES)).toEqual(EXAMPLES.map((example) => `${example}.txt`));
});

test("a pin follows a move, and ends only with a removal that destroys nothing", async () => {
  const removed = (name, destroy) => `removed {\n from = aws_eip.${name}\n lifecycle { destroy = ${destroy} }\n}\n`;
  const moved = "moved {\n from = aws_eip.old\n to = aws_eip.new\n}\n";
  const aws = await parse("aws", moved + removed("kept", false) + removed("lost", true));
  expect(followed(["aws aws_eip.old tags.Name=a b", "aws aws_eip.kept", "aws aws_eip.lost"], { aws })).toEqual([
    "aws aws_eip.new tags.Name=a b",
    "aws aws_eip.lost",
  ]);
});
