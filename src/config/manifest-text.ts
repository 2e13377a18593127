/** YAML looks no further than this for the colon after a key, unless a `?` announces the key. */
const LONGEST_KEY = 1024;

/**
 * One line of ASCII that Helm and kubectl read back as exactly this data. As text it is safe from the engine, which
 * composes Unicode, and from Helm's values, which round integers. It is YAML, and JSON too unless it has an astral
 * character or a very long key.
 */
export function manifestText(value: unknown): string {
  if (typeof value === "string") return quoted(value);
  if (typeof value !== "object" || value === null) return String(value ?? null);
  if (Array.isArray(value)) return `[${value.map(manifestText).join(",")}]`;
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return `{${entries.map(([name, each]) => `${key(name)}:${manifestText(each)}`).join(",")}}`;
}

function key(name: string): string {
  const text = quoted(name);
  return text.length > LONGEST_KEY ? `? ${text}` : text;
}

/** Go's YAML refuses JSON's surrogate pairs, and Helm cuts `<no value>` out of whatever it renders. */
function quoted(text: string): string {
  return JSON.stringify(text.replace(/\p{Surrogate}/gu, "\ufffd")).replace(/[^ -~]|<(?=no value>)/gu, (character) => {
    const code = (character.codePointAt(0) as number).toString(16);
    return code.length > 4 ? `\\U${code.padStart(8, "0")}` : `\\u${code.padStart(4, "0")}`;
  });
}
