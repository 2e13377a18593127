import { parseRecord, type Recorded } from "../config/record.ts";
import { RECORD_OUTPUT } from "./root.ts";

export type { Applied } from "../config/record.ts";

export type Attributes = Record<string, unknown>;

/** The engine's state file, as far as we read it. */
export interface RawState {
  serial: number;
  outputs?: Record<string, { value: unknown; sensitive?: boolean }>;
  resources?: {
    mode: string;
    module?: string;
    type: string;
    name: string;
    instances: { index_key?: string | number; status?: string; attributes: Attributes }[];
  }[];
}

export interface StoredResource {
  address: string;
  type: string;
  tainted: boolean;
  attributes: Attributes;
}

export interface State extends Partial<Recorded> {
  resources: Map<string, StoredResource>;
  outputs: Record<string, unknown>;
}

export const EMPTY_STATE: State = { resources: new Map(), outputs: {} };

export function readState({ outputs = {}, resources = [] }: RawState): State {
  const stored = resources
    .filter(({ mode }) => mode === "managed")
    .flatMap(({ module, type, name, instances }) =>
      instances.map(({ index_key, status, attributes }): StoredResource => {
        const address = `${module ? `${module}.` : ""}${type}.${name}${index_key === undefined ? "" : `[${JSON.stringify(index_key)}]`}`;
        return { address, type, tainted: status === "tainted", attributes };
      }),
    );
  const record = outputs[RECORD_OUTPUT]?.value;
  return {
    resources: new Map(stored.map((resource) => [resource.address, resource])),
    outputs: Object.fromEntries(
      Object.entries(outputs).flatMap(([name, { value, sensitive }]) => (sensitive ? [] : [[name, value]])),
    ),
    ...(typeof record === "string" && parseRecord(record)),
  };
}
