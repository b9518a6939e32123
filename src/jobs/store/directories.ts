// jobs/PROJECT/NAME/ID/ holds a job's files, and NAME/ holds at most one ID. This is a lock that cannot become stale:
// renaming a directory to NAME succeeds only if NAME is empty or absent, and removing ID cannot affect another run.
import { createHash } from 'node:crypto';
import { mkdirSync, mkdtempSync, readdirSync, renameSync, rmdirSync, rmSync, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { UsageError } from '../../core/usage-error.js';
import { getStateHome } from '../../storage/state-home.js';

const NAME_PATTERN = /^[\p{L}\p{N}_][\p{L}\p{M}\p{N}_.:@+-]*$/u;
const MAX_NAME_BYTES = 128;
/** Cannot collide with a job name, which never starts with a dot. */
const TEMP_PREFIX = '.scratch-';
const MAX_TEMP_AGE_MS = 3_600_000;

export function getProjectDirectory(project: string): string {
  const label = basename(project).replace(/\W+/g, '-').slice(0, 40);
  return join(getStateHome(), 'jobs', `${label}-${createHash('sha256').update(project).digest('hex').slice(0, 16)}`);
}

export function listProjectDirectories(): string[] {
  return listSubdirectories(join(getStateHome(), 'jobs'));
}

export function getNameDirectory(project: string, name: string): string {
  if (typeof name !== 'string' || !NAME_PATTERN.test(name) || Buffer.byteLength(name) > MAX_NAME_BYTES) {
    throw new UsageError(
      `a job's name is up to ${MAX_NAME_BYTES} letters, digits and "_.:@+-", and starts with a letter or a digit`,
    );
  }
  return join(getProjectDirectory(project), name);
}

export function listSubdirectories(directory: string): string[] {
  return ignoreEnoent(() => readdirSync(directory, { withFileTypes: true }), [])
    .filter((entry) => entry.isDirectory() && !entry.name.startsWith('.'))
    .map((entry) => join(directory, entry.name));
}

/** Atomically creates `directory` with the files that `populate` writes. Returns false if the name is taken. */
export function tryCreateJobDirectory(directory: string, populate: (stagingDirectory: string) => void): boolean {
  const tempDirectory = createTempDirectory(directory);
  try {
    const stagingDirectory = join(tempDirectory, basename(directory));
    mkdirSync(stagingDirectory, { mode: 0o700 });
    populate(stagingDirectory);
    renameSync(tempDirectory, dirname(directory));
    return true;
  } catch (error) {
    rmSync(tempDirectory, { recursive: true, force: true });
    if (hasErrorCode(error, 'ENOTEMPTY', 'EEXIST')) return false;
    throw error;
  }
}

/** Atomically releases the name, then deletes the files. Returns false if already removed. Needs no disk space. */
export function removeJobDirectory(directory: string): boolean {
  const tempDirectory = join(dirname(dirname(directory)), TEMP_PREFIX + basename(directory));
  const wasRenamed = ignoreEnoent(() => renameSync(directory, tempDirectory) ?? true, false);
  if (!wasRenamed) return false;
  rmSync(tempDirectory, { recursive: true, force: true, maxRetries: 3 });
  try {
    rmdirSync(dirname(directory));
  } catch (error) {
    if (!hasErrorCode(error, 'ENOTEMPTY', 'EEXIST', 'ENOENT')) throw error;
  }
  return true;
}

/** Deletes temporary directories left by a caller that was killed while creating or removing a job. */
export function removeStaleTempDirectories(project: string): void {
  for (const entry of ignoreEnoent(() => readdirSync(project), [])) {
    if (!entry.startsWith(TEMP_PREFIX)) continue;
    const path = join(project, entry);
    const modifiedAt = statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0;
    if (Date.now() - modifiedAt > MAX_TEMP_AGE_MS) rmSync(path, { recursive: true, force: true });
  }
}

/** Returns `fallback` on ENOENT, because another caller may remove a job's files at any time. */
export function ignoreEnoent<T>(operation: () => T, fallback: T): T {
  try {
    return operation();
  } catch (error) {
    if (hasErrorCode(error, 'ENOENT')) return fallback;
    throw error;
  }
}

function createTempDirectory(directory: string): string {
  const project = dirname(dirname(directory));
  try {
    mkdirSync(project, { recursive: true, mode: 0o700 });
    return mkdtempSync(join(project, TEMP_PREFIX));
  } catch (error) {
    // A recursive `mkdir` below a read-only mount fails with ENOENT.
    if (!hasErrorCode(error, 'EROFS', 'EACCES', 'EPERM', 'ENOENT')) throw error;
    throw new UsageError(
      `cannot start a job: the state directory ${getStateHome()} is read-only here, as in an agent's sandbox. ` +
        'Use the start_job tool, which `stuckwatch install --mcp` or `stuckwatch run --guard --mcp` registers, ' +
        'or set STUCKWATCH_HOME to a writable directory',
    );
  }
}

function hasErrorCode(error: unknown, ...codes: string[]): boolean {
  return codes.includes((error as NodeJS.ErrnoException).code ?? '');
}
