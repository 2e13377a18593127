export type Action = "create" | "update" | "replace" | "delete" | "import" | "forget" | "roll";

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

export interface PlannedChange {
  address: string;
  action: Action;
  /** The engine found it different from what the state holds. */
  drifted: boolean;
}

/** A line that is not JSON comes from a crash, and is kept as one. */
export function parseMessage(line: string): Message {
  try {
    return JSON.parse(line);
  } catch {
    return { type: "text", "@message": line };
  }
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
