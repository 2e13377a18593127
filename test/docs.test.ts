import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { parse } from "yaml";
import { check } from "../src/api/offline.ts";
import { merge } from "../src/util/values.ts";
import { MINIMAL } from "./support/folder.ts";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((file) => file.endsWith(".md"))
    .map((file) => `docs/${file}`),
];
const textOf = (page) => readFileSync(page, "utf8");
const configs = pages.flatMap((page) =>
  [...textOf(page).matchAll(/```yaml\n(.*?)```/gs)].map(([, text], index) => [page, index + 1, text]),
);

test.each(configs)("%s: config %i passes check, over the minimal one", async (_, __, text) => {
  const { findings } = await check(merge(MINIMAL, parse(text)));
  expect(findings.filter(({ severity }) => severity === "error")).toEqual([]);
});

test.each(pages)("%s links only to files that exist", (page) => {
  const links = [...textOf(page).matchAll(/\]\((?!https?:|#)([^)#]+)/g)].map(([, target]) => target);
  expect(links.filter((target) => !existsSync(join(dirname(page), target)))).toEqual([]);
});
