import { setTimeout as sleep } from "node:timers/promises";

export interface Patience {
  seconds: number;
  signal?: AbortSignal;
}

/** Asks until the answer is truthy, soon at first and then less often. Gives `undefined` when the time is up. */
export async function waitFor<T>(
  ask: () => Promise<T | false | undefined> | T | false | undefined,
  { seconds, signal }: Patience,
): Promise<T | undefined> {
  const started = Date.now();
  for (;;) {
    const answer = await ask();
    if (answer) return answer;
    const waited = Date.now() - started;
    if (waited > seconds * 1000) return undefined;
    await sleep(Math.min(100 + waited / 20, 5000), undefined, { signal });
  }
}
