import { concat, type Text } from "../../../terraform/expression.ts";
import { digest } from "../../../util/values.ts";
import { type Entity, parseEntity } from "./mime-parser.ts";

export const CLOUD_CONFIG = "text/cloud-config";
export const NODE_CONFIG = "application/node.eks.aws";
const SCRIPT = "text/x-shellscript";
const NODE_CONFIG_START = /^(?:(?:#(?!!).*|--- *|kind: .*| *)\r?\n)*apiVersion: +["']?node\.eks\.aws/;
/** Running nodes have the CRs of documents that open as kOps writes them. */
const KEEPS_CRLF = /^Content-Type: *multipart\/mixed;\s*boundary="/i;

export function mimePart(type: string, body: Text): Text {
  // Neither cloud-init nor the engine passes other scripts through byte for byte, unless they are encoded.
  if (typeof body !== "string" || /^[ -~\t\n]*$/.test(body)) return concat(`Content-Type: ${type}\n\n`, body);
  return `Content-Type: ${type}; charset="utf-8"\n${inBase64(body)}`;
}

function inBase64(body: string): string {
  const encoded = Buffer.from(body).toString("base64");
  return `Content-Transfer-Encoding: base64\n\n${encoded.replace(/.{1,76}/g, "$&\n")}`;
}

/** A user's own data is a script, a cloud-config, a NodeConfig or a whole MIME document. */
export function parseUserData(data: string): Entity {
  const document = parseEntity(data.trimStart());
  if (document.type) return document;
  const body = data.replace(/^\uFEFF/, "");
  const type = body.startsWith("#cloud-config") ? CLOUD_CONFIG : NODE_CONFIG_START.test(body) ? NODE_CONFIG : SCRIPT;
  return { text: body, head: "", body, type, encoded: false };
}

/** The parts that a user's own data makes. What a node can use as it is keeps its bytes, since new ones roll nodes. */
export function userParts(data: string | undefined): Text[] {
  if (!data) return [];
  const document = parseUserData(data);
  if (document.head) {
    const toLf = hasCrlf(document.text) && !KEEPS_CRLF.test(data);
    return (document.parts ?? [document]).flatMap((part) => passedOn(part, toLf));
  }
  const { type = SCRIPT, body } = document;
  if (type !== SCRIPT) return [mimePart(type, body)];
  return [mimePart(SCRIPT, `${body.startsWith("#!") ? "" : "#!/bin/bash\n"}${withLf(body)}`)];
}

/** The parts that hold no others, however deep they lie. */
export function leavesOf(entity: Entity): Entity[] {
  return entity.parts?.length ? entity.parts.flatMap(leavesOf) : [entity];
}

function passedOn(part: Entity, toLf: boolean): string[] {
  const isSound = !toLf && leavesOf(part).every(isUsable);
  if (part.parts) {
    // nodeadm does not look inside a nested document.
    const staysNested = isSound && leavesOf(part).every(({ type }) => type !== NODE_CONFIG);
    return staysNested ? [part.text] : part.parts.flatMap((each) => passedOn(each, toLf));
  }
  if (isSound) return [part.text];
  // A last CR belongs to the delimiter that followed.
  const [head, body] = [part.head.replaceAll("\r", "").trimEnd(), withLf(part.body).replace(/\r$/, "")];
  const lines = head && `${head}\n`;
  return body === body.normalize()
    ? [`${lines}\n${body}`]
    : [lines.replace(/^Content-Transfer-Encoding:.*\n/im, "") + inBase64(body)];
}

/** A shell trips over CRLF, and the engine composes Unicode. */
function isUsable({ head, body, encoded, type = "" }: Entity): boolean {
  const isScript = /shellscript|boothook/.test(type) || body.startsWith("#!");
  return (head !== "" || body === "") && (encoded || !isScript || !hasCrlf(body)) && body === body.normalize();
}

/** The first line tells how a text was saved. A CR further down may be meant. */
function hasCrlf(text: string): boolean {
  return /^.*\r\n/.test(text);
}

function withLf(text: string): string {
  return hasCrlf(text) ? text.replaceAll("\r\n", "\n") : text;
}

export function multipart(parts: Text[]): Text {
  const boundary = JSON.stringify(parts).includes("--SLIPWAY") ? `SLIPWAY${digest(parts, 16)}` : "SLIPWAY";
  const header = `MIME-Version: 1.0\nContent-Type: multipart/mixed; boundary="${boundary}"\n`;
  return concat(header, ...parts.flatMap((part) => [`\n--${boundary}\n`, part]), `\n--${boundary}--\n`);
}
