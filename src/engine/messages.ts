import type { Action, PlannedChange } from "../terraform/state.ts";
export interface Diagnostic {
  severity: string;
  summary: string;
  detail?: string;
  address?: string;
  range?: { filename: string; start: { line: number } };
}

/** One line of the engine's `-json` output, as far as we read it. */
export interface Message {
  type: string;
  "@message": string;
  change?: { resource: { addr: string }; action: string; importing?: object };
  hook?: { resource: { addr: string }; action: string };
  diagnostic?: Diagnostic;
  outputs?: Record<string, { action?: string; value?: string }>;
}

/** A line that is not a message comes from a crash, and is kept as one. */
export function parseMessage(line: string): Message {
  const text = { type: "text", "@message": line };
  try {
    const message = JSON.parse(line);
    return typeof message.type === "string" ? message : text;
  } catch {
    return text;
  }
}

/** What steers a run. These come from the engine and the config, and a secret may happen to be one of their words. */
const STRUCTURE = ["type", "severity", "action", "addr", "address"];

/** A line of the engine's output, with all of its free text put through `redact`. */
export function redactLine(line: string, redact: (text: string) => string): string {
  const message = parseMessage(line);
  if (message.type === "text") return redact(line);
  if (message.type === "change_summary") return line;
  return JSON.stringify(message, (key, value) =>
    typeof value === "string" && !STRUCTURE.includes(key) ? redact(value) : value,
  );
}

export function plannedChanges(messages: Message[]): PlannedChange[] {
  const drifted = new Set(
    messages.filter(({ type }) => type === "resource_drift").map(({ change }) => change?.resource.addr),
  );
  return messages.flatMap(({ type, change }) => {
    if (type !== "planned_change" || !change) return [];
    const address = change.resource.addr;
    const actions = [
      ...(change.importing ? ["import"] : []),
      ...["create", "update", "replace", "delete"].filter((action) => action === change.action),
    ];
    return actions.map((action) => ({
      address,
      action: action as Action,
      drifted: drifted.has(address) && !change.importing,
    }));
  });
}

export function changedOutputs(messages: Message[]): string[] {
  const outputs = messages.find(({ type }) => type === "outputs")?.outputs ?? {};
  return Object.keys(outputs).filter((name) => outputs[name]?.action !== "noop");
}

export class EngineFailure extends Error {
  readonly diagnostics: Diagnostic[];

  constructor(messages: Message[]) {
    const errors = messages.flatMap(({ diagnostic }) => (diagnostic?.severity === "error" ? diagnostic : []));
    const text = messages.filter(({ type }) => type === "text").map((message) => message["@message"]);
    const diagnostics =
      errors.length > 0
        ? errors
        : [{ severity: "error", summary: text.join("\n").trim() || "The engine ended before its work was done." }];
    super(diagnostics.map(({ summary, detail }) => `${summary}\n${detail ?? ""}`).join("\n"));
    this.diagnostics = diagnostics;
  }
}
