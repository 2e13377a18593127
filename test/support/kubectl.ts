import { execa } from "execa";
import { sandboxTools } from "../../src/toolchain/sandbox-tools.ts";
import { nonEmpty } from "../../src/util/values.ts";

/** Parses JSON, with a bigint for each 64-bit integer that a number would round. */
export function exactJson(text) {
  const marked = text.replace(/"(?:[^"\\]|\\.)*"|-?\d[\d.e+-]*/g, (token) =>
    /^-?\d+$/.test(token) && !Number.isSafeInteger(Number(token)) && BigInt.asIntN(64, BigInt(token)) === BigInt(token)
      ? `{"$bigint":"${token}"}`
      : token,
  );
  return JSON.parse(marked, (_, value) => (value?.$bigint ? BigInt(value.$bigint) : value));
}

/** The objects that the real kubectl reads from a text, with no cluster. Rejects if kubectl does. */
export async function kubectlReads(input) {
  const kubectl = (await sandboxTools(() => {})).program("kubectl");
  const { stdout } = await execa(kubectl, ["annotate", "--local", "-f", "-", "-o", "json", "absent-"], {
    input,
    env: { KUBECONFIG: "/dev/null" },
  });
  const objects = (stdout.match(/^\{$.*?^\}$/gms) ?? []).map(exactJson);
  for (const { metadata } of objects) metadata.annotations = nonEmpty(metadata.annotations);
  return objects;
}
