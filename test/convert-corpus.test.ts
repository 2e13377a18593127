import { parse as parseHcl } from "@cdktn/hcl2json";
import { describe, expect, test } from "vitest";
import { LineCounter, parse, parseAllDocuments } from "yaml";
import { convert } from "../src/convert/index.ts";
import { check } from "../src/index.ts";
import { formatPath } from "../src/util/path.ts";
import { valueAt } from "../src/util/values.ts";
import { convertCorpusFile, corpusFiles, corpusText, filled, hasCorpus } from "./support/corpus.ts";

const FILES = ["eksctl", "kops", "cloudposse"].flatMap(corpusFiles);

/** The files that cannot be converted, with what the message must name. */
const REFUSED = {
  "eksctl/33-local-zones.yaml": "Local Zones",
  "eksctl/35-outposts.yaml": "Outposts",
  "eksctl/36-outposts-vpc.yaml": "Outposts",
  "eksctl/37-outposts-fully-private.yaml": "Outposts",
  "kops/minimal_gce.yaml": "only on AWS",
};
/** The files that convert, and ask for something that AWS does not offer. */
const WRONG = {
  "eksctl/23-kubeflow-spot-instance.yaml": /no instance type p3\./,
  "kops/complex.yaml": /AWS adds no range of 10\.0\.0\.0\/8 to a VPC of 172\.20\.0\.0\/16/,
};
const CONVERTED = FILES.filter((file) => !(file in REFUSED));

describe.skipIf(!hasCorpus)("other tools' public files, from ../shared/corpus", () => {
  test.each(Object.entries(REFUSED))("%s is refused for %s", async (file, named) => {
    await expect(convertCorpusFile(file)).rejects.toThrow(named);
  });

  test.each(CONVERTED)("%s passes `check` once filled in, or is told what is wrong", async (file) => {
    const { findings } = await check(filled((await convertCorpusFile(file)).config));
    const errors = findings.filter(({ severity }) => severity === "error").map(({ message }) => message);
    expect(errors).toEqual(
      file in WRONG ? [expect.stringMatching(WRONG[file]), expect.stringMatching(WRONG[file])] : [],
    );
  });

  // The converter's own bookkeeping is not asked: a key counts as carried over only if the config depends on it.
  test.each(CONVERTED)("every key of %s changes the config or is listed", async (file) => {
    const documents = await documentsOf(file);
    const { notes, config } = await convert(corpusText(file), { file });
    const yamlOf = (data) =>
      convert(data.map((each) => JSON.stringify(each)).join("\n---\n")).then(
        (result) => result.yaml,
        (error) => error.message,
      );
    const data = documents.map((document) => document.data);
    const same = await yamlOf(data);
    expect(parse(same)).toEqual(config);

    const lost = [];
    for (const [index, { lines }] of documents.entries()) {
      const own = notes.filter(({ line }) => line >= lines[0] && line <= lines[1]);
      for (const path of leavesOf(data[index])) {
        const isListed = own.some(({ kind, key }) =>
          kind === "left-out" || kind === "not-needed"
            ? path.some((_, depth) => formatPath(path.slice(0, depth)) === key) || formatPath(path) === key
            : kind === "changed" && formatPath(path) === key,
        );
        if (!isListed && !(await matters(data, [index, ...path], same, yamlOf))) lost.push(formatPath(path));
      }
    }
    expect(lost).toEqual([]);
  });
});

async function documentsOf(file) {
  const text = corpusText(file);
  if (file.endsWith(".tfvars")) return [{ data: await parseHcl(file, text), lines: [1, Infinity] }];
  const lineCounter = new LineCounter();
  return parseAllDocuments(text, { lineCounter }).map((document) => ({
    data: document.toJS(),
    lines: [document.range[0], document.range[2] - 1].map((offset) => lineCounter.linePos(offset).line),
  }));
}

function leavesOf(value, path = []) {
  const children = Object.entries(typeof value === "object" ? (value ?? {}) : {});
  if (children.length === 0) return [path];
  return children.flatMap(([key, child]) => leavesOf(child, [...path, Array.isArray(value) ? Number(key) : key]));
}

async function matters(data, path, same, yamlOf) {
  const value = valueAt(data, path);
  const other = { boolean: !value, number: value + 1, string: `x${value}` }[typeof value];
  for (const replacement of [other, undefined]) {
    const changed = structuredClone(data);
    valueAt(changed, path.slice(0, -1))[path.at(-1)] = replacement;
    if ((await yamlOf(changed)) !== same) return true;
  }
  return false;
}
