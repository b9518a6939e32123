import { setTimeout as sleep } from 'node:timers/promises';
import { ExitStatusReader } from '../exit-status.js';
import type { ExitStatus } from '../owned-process.js';
import { isAlive, type ProcessIdentity } from '../table.js';

const POLL_INTERVAL_MS = 100;

/**
 * Waits for a process whose parent was killed. Before Linux 6.15 only a parent can read the status, so `code` and
 * `signal` are null.
 */
export async function waitForOrphanExit(orphan: ProcessIdentity, abort: AbortSignal): Promise<ExitStatus> {
  const reader = new ExitStatusReader(orphan);
  try {
    while (isAlive(orphan) && !abort.aborted) await sleep(POLL_INTERVAL_MS);
    return reader.read() ?? { code: null, signal: null };
  } finally {
    reader.close();
  }
}
