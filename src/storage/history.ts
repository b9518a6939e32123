import { mkdirSync, readdirSync, renameSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { getStateHome } from './state-home.js';

export const HISTORY_VERSION = 1;
const MAX_RECORD_COUNT = 500;
const MAX_RECORD_AGE_MS = 90 * 24 * 3_600_000;
/** A temporary file of this age belongs to a process that was killed while it wrote. */
const MAX_TEMPORARY_AGE_MS = 3_600_000;
const FILE_NAME = /^\d{8}-\d{6}-[\da-f]{8}\.(?:json|tmp)$/;

export const getHistoryDirectory = (): string => join(getStateHome(), 'history');

/** Such as `20270109-011538-5f0c9a1e`: the UTC start time and a random suffix. */
export function createRunId(startedAt: Date): string {
  const time = startedAt.toISOString().slice(0, 19).replace(/[-:]/g, '').replace('T', '-');
  const suffix = Math.floor(Math.random() * 2 ** 32).toString(16);
  return `${time}-${suffix.padStart(8, '0')}`;
}

/** Replaces the file of `record` atomically. Only its own run writes that file, so no lock is needed. */
export function writeRunRecord(record: { id: string }): void {
  const directory = getHistoryDirectory();
  const temporaryPath = join(directory, `${record.id}.tmp`);
  mkdirSync(directory, { recursive: true, mode: 0o700 });
  try {
    writeFileSync(temporaryPath, `${JSON.stringify(record)}\n`, { mode: 0o600, flag: 'wx' });
    renameSync(temporaryPath, join(directory, `${record.id}.json`));
  } finally {
    rmSync(temporaryPath, { force: true });
  }
}

/** Deletes the records beyond `MAX_RECORD_COUNT` or `MAX_RECORD_AGE_MS`, by the time of their last update. */
export function pruneHistory(): void {
  const files = listHistoryFiles()
    .flatMap((path) => {
      // A concurrent run may have renamed or deleted it.
      const stats = statSync(path, { throwIfNoEntry: false });
      return stats ? { path, ageMs: Date.now() - stats.mtimeMs } : [];
    })
    .sort((a, b) => a.ageMs - b.ageMs);
  let recordCount = 0;
  for (const { path, ageMs } of files) {
    const isExpired = path.endsWith('.tmp')
      ? ageMs > MAX_TEMPORARY_AGE_MS
      : ++recordCount > MAX_RECORD_COUNT || ageMs > MAX_RECORD_AGE_MS;
    if (isExpired) rmSync(path, { force: true });
  }
}

export function listHistoryFiles(): string[] {
  const directory = getHistoryDirectory();
  return readdirSync(directory, { withFileTypes: true })
    .filter((entry) => entry.isFile() && FILE_NAME.test(entry.name))
    .map(({ name }) => join(directory, name));
}
