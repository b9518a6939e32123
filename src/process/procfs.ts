import { existsSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';

let isMounted: boolean | undefined;

/** `STUCKWATCH_FALLBACK=ps` behaves as on a system without Linux's /proc, such as macOS. */
export function hasProcfs(): boolean {
  isMounted ??= existsSync('/proc/self/stat');
  return isMounted && process.env.STUCKWATCH_FALLBACK !== 'ps';
}

// A process can exit between two reads, and another user's files are not readable. Both cases read as empty.

export const readProc = (path: string): string => readOrDefault(() => readFileSync(`/proc/${path}`, 'utf8'), '');
export const readProcLink = (path: string): string => readOrDefault(() => readlinkSync(`/proc/${path}`), '');

/** The numeric entries of a directory: pids, thread ids or file descriptors. */
export const listProc = (path: string): number[] =>
  readOrDefault(() => readdirSync(`/proc/${path}`), [])
    .map(Number)
    .filter(Number.isInteger);

function readOrDefault<T>(read: () => T, defaultValue: T): T {
  if (!hasProcfs()) return defaultValue;
  try {
    return read();
  } catch {
    return defaultValue;
  }
}
