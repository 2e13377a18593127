import type { Folder } from "../../config/attachments.ts";
import { inModule, type Text } from "../../terraform/expression.ts";
import type { Stack } from "../../terraform/stack.ts";
import { digest } from "../../util/values.ts";

/** Copies a user's chart into the stack. Helm sees no change in a folder, so the digest goes where it does look. */
export function localChart(stack: Stack, name: string, files: Folder): { chart: Text; contents: string } {
  const archive = files[""] && `charts/${name}.tgz`;
  for (const [file, content] of Object.entries(files)) stack.asset(archive ?? `charts/${name}/${file}`, content);
  const contents = Object.entries(files).map(([file, content]) => [file, Buffer.from(content).toString("base64")]);
  return { chart: inModule(archive ?? `charts/${name}`), contents: digest(contents, 12) };
}

/**
 * A chart that installs whatever documents its values list. Values are never rendered as templates, so `{{ }}` in a
 * manifest stays text.
 */
export function documentsChart(stack: Stack): Text {
  stack.asset("charts/_documents/Chart.yaml", "apiVersion: v2\nname: documents\nversion: 1.0.0\n");
  stack.asset(
    "charts/_documents/templates/documents.yaml",
    `{{- range .Values.documents }}
---
{{ if kindIs "string" . }}{{ . }}{{ else }}{{ toJson . }}{{ end }}
{{- end }}
`,
  );
  return inModule("charts/_documents");
}
