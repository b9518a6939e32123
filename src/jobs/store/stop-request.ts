// Uses a file because a signal would kill a runner that is still starting.
import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreEnoent } from './directories.js';

const getRequestPath = (directory: string): string => join(directory, 'stop');

export function requestStop(directory: string, graceMs: number): void {
  writeFileSync(getRequestPath(directory), String(graceMs), { mode: 0o600 });
}

/** On a full disk the file is empty, and the result has no `graceMs`. */
export function readStopRequest(directory: string): { graceMs?: number } | undefined {
  if (!existsSync(getRequestPath(directory))) return undefined;
  const graceMs = Number.parseFloat(ignoreEnoent(() => readFileSync(getRequestPath(directory), 'utf8'), ''));
  return graceMs >= 0 ? { graceMs } : {};
}
