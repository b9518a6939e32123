// The poll offset is stored in the name of an empty file. Only one concurrent poll can rename it, so no output is
// returned twice, and a rename works on a full disk.
import { readdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { ignoreEnoent } from '../store/directories.js';

export interface Cursor {
  offset: number;
  /** The job had ended, so no output before `offset` was withheld. */
  isFinal: boolean;
}

export const INITIAL_CURSOR: Cursor = { offset: 0, isFinal: false };

export function createCursor(directory: string): void {
  writeFileSync(getCursorPath(directory, INITIAL_CURSOR), '', { mode: 0o600 });
}

export function readCursor(directory: string): Cursor | undefined {
  for (const name of ignoreEnoent(() => readdirSync(directory), [])) {
    const match = /^polled-(\d+)(-end)?$/.exec(name);
    if (match) return { offset: Number(match[1]), isFinal: match[2] !== undefined };
  }
  return undefined;
}

/** Returns false if another poll moved the cursor first. */
export function moveCursor(directory: string, from: Cursor, to: Cursor): boolean {
  try {
    renameSync(getCursorPath(directory, from), getCursorPath(directory, to));
    return true;
  } catch (error) {
    // A sandbox may let a poll read the state and not write it. That poll still gets its output.
    return (error as NodeJS.ErrnoException).code !== 'ENOENT';
  }
}

function getCursorPath(directory: string, { offset, isFinal }: Cursor): string {
  return join(directory, `polled-${offset}${isFinal ? '-end' : ''}`);
}
