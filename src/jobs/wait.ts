import { dirname } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { findJob, type StoredJob } from './store/load.js';

// Polled, because a runner that is killed changes no file.
const POLL_INTERVAL_MS = 50;

/** Returns `job`'s state when it ends, `isReady` or `timeoutMs` is over. Returns `undefined` if another caller removed it. */
export async function waitForJobEnd(
  job: StoredJob,
  timeoutMs: number,
  { signal, isReady }: { signal?: AbortSignal | undefined; isReady?: ((job: StoredJob) => boolean) | undefined } = {},
): Promise<StoredJob | undefined> {
  const deadline = performance.now() + timeoutMs;
  let latest = job;
  for (
    let remainingMs = timeoutMs;
    latest.status === 'running' && remainingMs > 0 && !signal?.aborted && !isReady?.(latest);
    remainingMs = deadline - performance.now()
  ) {
    await sleep(Math.min(POLL_INTERVAL_MS, remainingMs));
    const next = findJob(dirname(job.directory));
    if (next?.directory !== job.directory) return undefined;
    latest = next;
  }
  return latest;
}
