import fc from "fast-check";
import PostalMime from "postal-mime";
import { expect, test } from "vitest";
import { multipart, userParts } from "./mime.ts";

const SCRIPT = "#!/bin/bash\necho one\n";
const NODE_CONFIG = "apiVersion: node.eks.aws/v1alpha1\nkind: NodeConfig\n";
const crlf = (text) => text.replaceAll("\n", "\r\n");

/** What another parser finds in the text as the engine leaves it. */
async function partsIn(text) {
  const { attachments } = await PostalMime.parse(text.normalize("NFC"));
  return attachments.map(({ mimeType, content }) => [mimeType, Buffer.from(content).toString().trimEnd()]);
}
const compiled = (data) => multipart(userParts(data));

test("a MIME document keeps its parts, however it is written", async () => {
  const part = fc.record({
    content: fc.constantFrom(
      ["text/x-shellscript", SCRIPT],
      ["text/x-shellscript", "#!/bin/sh\n--B-not\n\necho e\u0301\n"],
      ["text/cloud-config", "#cloud-config\nruncmd: [a]\n"],
      ["application/node.eks.aws", NODE_CONFIG],
    ),
    base64: fc.boolean(),
    nested: fc.boolean(),
  });
  const document = fc.record({
    parts: fc.array(part, { minLength: 1, maxLength: 3 }),
    boundary: fc.constantFrom("B", "//", "==MY+BOUNDARY=="),
    header: fc.constantFrom(
      'MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="@"',
      "MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=@",
      'Content-Type: multipart/mixed; charset="utf-8"; boundary="@"\nMIME-Version: 1.0',
      "content-type: Multipart/Mixed; boundary=@; charset=utf-8",
      '\nNumber-Attachments: 1\nContent-Type: multipart/mixed;\n\tboundary="@"\n\nA preamble.',
    ),
    ending: fc.constantFrom("\n--@--\n", "\n--@--", "\n--@--\\\n", "\n--@-- \nAn epilogue.\n", ""),
    lines: fc.constantFrom("LF", "CRLF", "CRLF around the bodies"),
  });
  const keepsParts = fc.asyncProperty(document, async ({ parts, boundary, header, ending, lines }) => {
    const frame = (text) => (lines === "LF" ? text : crlf(text)).replaceAll("@", boundary);
    const written = parts.map(({ content: [type, body], base64, nested }) => {
      const own = base64
        ? frame(`Content-Type: ${type}\nContent-Transfer-Encoding: base64\n\n${Buffer.from(body).toString("base64")}`)
        : frame(`Content-Type: ${type}\n\n`) + (lines === "CRLF" ? crlf(body) : body);
      return nested ? frame("Content-Type: multipart/mixed; boundary=in\n\n--in\n") + own + frame("\n--in--") : own;
    });
    const data = frame(`${header}\n`) + written.map((each) => frame("\n--@\n") + each).join("") + frame(ending);
    expect(await partsIn(compiled(data))).toEqual(parts.map(({ content: [type, body] }) => [type, body.trimEnd()]));
    if (lines !== "LF") expect(compiled(data)).not.toContain("\r");
  });
  await fc.assert(keepsParts, { seed: 15, numRuns: 500 });
});

test("a nested NodeConfig comes to the top, where nodeadm looks", () => {
  const part = `Content-Type: application/node.eks.aws\n\n${NODE_CONFIG}`;
  const inside = (boundary, text) =>
    `Content-Type: multipart/mixed; boundary=${boundary}\n\n--${boundary}\n${text}\n--${boundary}--`;
  expect(userParts(inside("A", inside("B", part)))).toEqual([part]);
});

test.each([
  [crlf(SCRIPT), "text/x-shellscript", SCRIPT],
  [crlf("echo one\n"), "text/x-shellscript", SCRIPT],
  [`\uFEFF${SCRIPT}`, "text/x-shellscript", SCRIPT],
  [`Content-Type: text/x-shellscript\n\n${SCRIPT}`, "text/x-shellscript", SCRIPT],
  [
    crlf(`Content-Type: multipart/mixed; boundary="B"\n\n--B\nContent-Type: text/x-shellscript\n\n${SCRIPT}\n--B--\n`),
    "text/x-shellscript",
    SCRIPT,
  ],
  [crlf(`---\n${NODE_CONFIG}`), "application/node.eks.aws", crlf(`---\n${NODE_CONFIG}`)],
  [`# Ours\n\n${NODE_CONFIG}`, "application/node.eks.aws", `# Ours\n\n${NODE_CONFIG}`],
  [`cat <<END\n${NODE_CONFIG}END`, "text/x-shellscript", `#!/bin/bash\ncat <<END\n${NODE_CONFIG}END`],
])("%j is one part that a node can use", async (data, type, body) =>
  expect(await partsIn(compiled(data))).toEqual([[type, body.trimEnd()]]),
);

// Other bytes would roll running nodes.
test.each([
  ['MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="B"\n', `content-type:text/x-shellscript\n\n# é\n\n`],
  ["Content-Type: multipart/mixed; boundary=B\n", "Content-Type: multipart/mixed; boundary=C\n\n--C\nA: b\n\nc\n--C--"],
  // As Terraform's cloudinit_config and kOps write it.
  ['Content-Type: multipart/mixed; boundary="B"\nMIME-Version: 1.0\r\n\r', `Content-Type: a/b\r\n\r\n${SCRIPT}\r`],
  ['Content-Type: multipart/mixed; boundary="B"\r\nMIME-Version: 1.0\r\n\r', `Content-Type: a/b\r\n\r\n${SCRIPT}\r`],
])("a sound part keeps its bytes under %j", (header, part) =>
  expect(userParts(`${header}\n--B\n${part}\n--B--\n`)).toEqual([part]),
);

test("a cloud-config keeps its CRLF, which YAML reads", async () => {
  const data = crlf("#cloud-config\nruncmd: [a]");
  expect(await partsIn(compiled(data))).toEqual([["text/cloud-config", data]]);
});
