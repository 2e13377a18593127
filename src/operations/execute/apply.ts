import type { Engine } from "../../engine/engine.ts";
import { type Comparison, subjectOf } from "../planning/changes.ts";
import { explainFailure } from "../context/failure.ts";
import type { Holding } from "../context/lease.ts";
import { reportProgress } from "../context/progress.ts";
import type { Session } from "../context/session.ts";

/** Applies under the lease, telling of progress and failure in the user's terms. */
export async function applyStack(
  session: Session,
  lease: Holding,
  engine: Engine,
  comparison: Comparison,
  what: string[],
  addresses: string[],
): Promise<void> {
  const onMessage = reportProgress(session.emit, (address) => subjectOf(comparison, address).label, addresses);
  await lease.confirm();
  await engine.apply(what, { onMessage, signal: session.signal, onStart: (id) => lease.confirm(id) }).catch((error) => {
    throw explainFailure(error, comparison, engine.folder);
  });
}
