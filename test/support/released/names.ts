import { readdirSync } from "node:fs";
import { parse } from "@cdktn/hcl2json";
import { emptyLock } from "../../../src/config/lock.ts";
import { loadProject } from "../../../src/config/project.ts";
import { resolveCluster } from "../../../src/model/resolve.ts";
import { compileStacks } from "../../../src/stacks/index.ts";
import { unique } from "../../../src/util/values.ts";

export const EXAMPLES = readdirSync("examples").flatMap((file) => /^(\d.*)\.yaml$/.exec(file)?.[1] ?? []);

const NAME_LIKE = /^(\w+_)?name(_prefix)?$|^(Name|namespace|service_account|bucket|bucket_prefix|target_id)$/;
/** It names another resource, which has a line of its own. */
const REFERENCE = /^\$\{aws_[\w.[\]-]+\}$/;

/** Each of an example's stacks as parsed HCL, for a lock that has nothing but the account. */
export async function stacksOf(example) {
  const lock = { ...emptyLock(), account: "111122223333" };
  const stacks = compileStacks(resolveCluster({ ...(await loadProject(`examples/${example}.yaml`)), lock }));
  const parsed = {};
  for (const [name, stack] of Object.entries(stacks)) {
    const texts = Object.entries(stack.files()).flatMap(([file, text]) => (/^[^/]+\.tf$/.test(file) ? [text] : []));
    parsed[name] = await parse(name, texts.map((text) => Buffer.from(text)).join("\n"));
  }
  return parsed;
}

/** A line for each address, like `aws aws_vpc.main`, and for each name, like `aws aws_vpc.main tags.Name=hello`. */
export function namesIn(stacks) {
  const lines = Object.entries(stacks).flatMap(([stack, { resource = {} }]) =>
    Object.entries(resource).flatMap(([type, named]) =>
      Object.entries(named).flatMap(([name, body]) => {
        const address = `${stack} ${type}.${name}`;
        return [address, ...nameArguments(body, [type]).map((argument) => `${address} ${argument}`)];
      }),
    ),
  );
  return unique(lines).sort();
}

function nameArguments(value, path) {
  if (Array.isArray(value)) return value.flatMap((each) => nameArguments(each, path));
  if (value && typeof value === "object")
    return Object.entries(value).flatMap(([key, each]) => nameArguments(each, [...path, key]));
  const isName = NAME_LIKE.test(path.at(-1)) || path.join(".") === "aws_s3_object.key";
  return isName && typeof value === "string" && !REFERENCE.test(value) ? [`${path.slice(1).join(".")}=${value}`] : [];
}

/** What pinned lines stand for today: they follow `moved` blocks, and end with a `removed` block that destroys nothing. */
export function followed(lines, stacks) {
  return lines.flatMap((line) => {
    const [stack, address, ...rest] = line.split(" ");
    const { moved = [], removed = [] } = stacks[stack];
    const isFrom = ({ from }) => from === `\${${address}}`;
    if (removed.find(isFrom)?.lifecycle?.[0].destroy === false) return [];
    const to = moved.find(isFrom)?.to.slice(2, -1);
    return to ? followed([[stack, to, ...rest].join(" ")], stacks) : [line];
  });
}
