import { isMap, isScalar, LineCounter, parseAllDocuments, visit } from "yaml";
import { FindingsError } from "../config/finding.ts";
import { type Source, yamlSource } from "../config/source.ts";
import { SlipwayError } from "../util/errors.ts";
import { tfvarsSource } from "./tfvars.ts";

export interface SourceFile {
  /** The name that notes show. */
  file?: string;
  text: string;
}

const ASSIGNMENT = /^[ \t]*[\w-]+[ \t]*=/m;
const RESOURCE = /^["']?(apiVersion|kind)["']?[ \t]*:/m;

/** The documents of a YAML, JSON or .tfvars file. */
export async function readDocuments({ file = "", text }: SourceFile): Promise<Source[]> {
  const isHcl = file.endsWith(".tfvars") || (ASSIGNMENT.test(text) && !RESOURCE.test(text));
  return isHcl ? [await tfvarsSource(text, file)] : yamlSources(text, file);
}

function yamlSources(text: string, file: string): Source[] {
  const lineCounter = new LineCounter();
  const lineAt = (offset = 0): number => lineCounter.linePos(offset).line;
  const documents = parseAllDocuments(text, { lineCounter });
  return documents.flatMap((document) => {
    if (document.errors.length === 0 && (!document.contents || isScalar(document.contents))) return [];
    visit(document, {
      // A template's `{{ name }}` is valid YAML: a map with a map for a key.
      Pair(_, { key }) {
        if (isMap(key))
          throw new SlipwayError(`${file || "This"} is a template: line ${lineAt(key.range?.[0])} has {{ }}.`, {
            fix: "Convert what it renders to, such as the output of `kops toolbox template`.",
          });
      },
    });
    const second =
      isMap(document.contents) && document.contents.items.filter(({ key }) => String(key) === "apiVersion")[1];
    if (second)
      throw new SlipwayError(`${file || "This"} runs two documents together at line ${lineAt(second.key.range[0])}.`, {
        fix: "Put a line of `---` between them.",
      });
    const [start, , end] = document.range;
    const { line, col } = lineCounter.linePos(start);
    const source = yamlSource("\n".repeat(line - 1) + " ".repeat(col - 1) + text.slice(start, end), file, file);
    if (source.findings.length > 0) throw new FindingsError(source.findings);
    return source;
  });
}
