import libmime from "libmime";

/** A MIME document or one of its parts. Nothing is decoded, so that it can be passed on byte for byte. */
export interface Entity {
  text: string;
  /** The header lines, with the blank line after them. */
  head: string;
  body: string;
  type?: string;
  /** The body is base64 or quoted-printable. */
  encoded: boolean;
  /** Those of a multipart entity. It has none if its boundary is missing or never comes. */
  parts?: Entity[];
}

const HEAD = /^[\w-]+:.*(?:\r?\n(?:[\w-]+:|[ \t]+\S).*)*(?:\r?\n){0,2}/;

export function parseEntity(text: string): Entity {
  const head = HEAD.exec(text)?.[0] ?? "";
  const body = text.slice(head.length);
  const headers = libmime.decodeHeaders(head);
  const { value, params } = libmime.parseHeaderValue(headers["content-type"]?.[0] ?? "");
  const type = value ? value.toLowerCase() : undefined;
  const encoded = /base64|quoted-printable/i.test(headers["content-transfer-encoding"]?.[0] ?? "");
  const parts = type?.startsWith("multipart/") ? split(body, params.boundary).map(parseEntity) : undefined;
  return { text, head, body, type, encoded, parts };
}

/** As to cloud-init, the closing delimiter is optional. People paste it with a stray backslash after it. */
function split(body: string, boundary: string | undefined): string[] {
  if (!boundary) return [];
  const delimiter = `(?:^|\\n)--${boundary.replace(/\W/g, "\\$&")}`;
  const [open = ""] = body.split(new RegExp(`${delimiter}--`));
  const [, ...parts] = open.split(new RegExp(`${delimiter}[ \\t\\r]*(?=\\n|$)`)).map((part) => part.trimStart());
  return parts.at(-1) === "" ? parts.slice(0, -1) : parts;
}
