import { type Dirent, existsSync, readdirSync, type Stats, statSync } from 'node:fs';
import { join } from 'node:path';

export type LogSource =
  | {
      kind: 'file';
      path: string;
      size: number;
      modifiedAt: number;
      /** Found in a directory, with a name that non-log files also use. Reported only if it contains a session. */
      isAmbiguous: boolean;
    }
  /** A SQLite database. */
  | { kind: 'database'; path: string; isAmbiguous: boolean }
  /** Such as `<(…)` or `/dev/stdin`. */
  | { kind: 'pipe'; path: string }
  | { kind: 'unreadable'; path: string; error: unknown };

// Each may be rotated and compressed: run.log.2.gz
const LOG_NAME = /\.(?:jsonl|ndjson|log)(?:[.-][\d-]+)?(?:\.gz|\.zstd?)?$/i;
const POSSIBLE_LOG_NAME = /(?:\.(?:json|txt|out|output|stdout)|^[^.]+)$/i;
const DATABASE_NAME = /\.(?:db|sqlite3?)$/;
const DEPENDENCY_DIRECTORIES = ['node_modules', '.git'];

/** Includes the formats that `decodeLog` reports as unsupported. */
export const isCompressedPath = (path: string): boolean => /\.(?:t?gz|zstd?|t?xz|zip|bz2|7z|lz4|tar)$/i.test(path);

/** The state of one search, which can span several calls of `findLogs`. */
export interface LogSearch {
  /** Identities of the files and directories that were visited: links can lead to one of them twice. */
  visited: Set<string>;
  skippedNames: Set<string>;
}

export const createLogSearch = (skippedDirectories: readonly string[] = []): LogSearch => ({
  visited: new Set(),
  skippedNames: new Set([...DEPENDENCY_DIRECTORIES, ...skippedDirectories]),
});

/** The total size of the logs below `directory`, or 0 if it does not exist. */
export function getLogBytes(directory: string): number {
  if (!existsSync(directory)) return 0;
  return findLogs(directory, createLogSearch()).reduce((sum, log) => sum + (log.kind === 'file' ? log.size : 0), 0);
}

/** Yields the logs at `path` in order of name. */
export function* findLogs(
  path: string,
  search: LogSearch,
  entry?: Pick<Dirent, 'name' | 'isFile' | 'isDirectory'>,
): Generator<LogSource> {
  const isDefiniteLog = !entry || LOG_NAME.test(entry.name);
  const isDatabase = DATABASE_NAME.test(path);
  const isCandidate = isDefiniteLog || isDatabase || POSSIBLE_LOG_NAME.test(entry.name) || isCompressedPath(entry.name);
  if (!isCandidate && entry.isFile()) return;
  let stats: Stats;
  let entries: Dirent[] = [];
  try {
    stats = statSync(path);
    if (stats.isDirectory()) entries = readdirSync(path, { withFileTypes: true });
  } catch (error) {
    if (isDefiniteLog || entry.isDirectory()) yield { kind: 'unreadable', path, error };
    return;
  }
  if (!stats.isFile() && !stats.isDirectory()) {
    // A named pipe found in a directory might never reach EOF.
    if (!entry) yield { kind: 'pipe', path };
    return;
  }
  if (stats.isFile() && !isCandidate) return;
  // Some file systems have no inode numbers, or ones above the safe integer range.
  const identity = stats.ino > 0 && Number.isSafeInteger(stats.ino) ? `${stats.dev}:${stats.ino}` : path;
  if (search.visited.has(identity)) return;
  search.visited.add(identity);
  if (stats.isFile() && isDatabase) yield { kind: 'database', path, isAmbiguous: !isDefiniteLog };
  else if (stats.isFile())
    yield { kind: 'file', path, size: stats.size, modifiedAt: stats.mtimeMs, isAmbiguous: !isDefiniteLog };
  // Symlinks sort last, so that a file is reported by its real name rather than as `latest`.
  entries.sort((a, b) => Number(a.isSymbolicLink()) - Number(b.isSymbolicLink()) || (a.name < b.name ? -1 : 1));
  for (const child of entries)
    if (!search.skippedNames.has(child.name)) yield* findLogs(join(path, child.name), search, child);
}
