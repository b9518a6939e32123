import { createReadStream, existsSync } from 'node:fs';
import { AGENTS } from '../agents/index.js';
import { getSubagentDirectories, TOOL_OUTPUT_DIRECTORIES } from '../agents/session-layout.js';
import { parseStorePath } from '../agents/session-store.js';
import { parseDisabledRules } from '../core/disabled-rules.js';
import type { Duration } from '../core/duration.js';
import type { RuleId } from '../core/findings.js';
import { type DeadlineOptions, resolveLimits } from '../core/limits.js';
import type { Report, Verdict } from '../core/report.js';
import { UsageError } from '../core/usage-error.js';
import { createLogSearch, findLogs, type LogSearch, type LogSource } from '../input/find-logs.js';
import { type Chunks, readFileChunks } from '../input/read-log.js';
import { isSessionSource } from '../monitor/stored-log.js';
import { applyHistory } from './apply-history.js';
import { createVerdictFilter, parseSinceOption } from './filters.js';
import type { LogResult, ReadOptions } from './read-sessions.js';
import { mergeSubagents } from './subagents.js';

export interface ScanOptions extends DeadlineOptions {
  disable?: readonly RuleId[] | undefined;
  /** Only sessions that were active since then: how long ago, such as `12h`, or a date. */
  since?: Duration | Date | undefined;
  /** Only sessions with one of these verdicts. */
  verdict?: Verdict | readonly Verdict[] | undefined;
  /** Called as files are read. */
  onProgress?: ((progress: ScanProgress) => void) | undefined;
  signal?: AbortSignal | undefined;
  /** `false` parses every record in full, which is slower and gives the same report. */
  shortcuts?: boolean | undefined;
  /** `true` reuses and stores the results of unchanged files, in the cache that the CLI uses. */
  cache?: boolean | undefined;
  /** `true` completes each session with the record of the run that it ended in, as the CLI does. */
  history?: boolean | undefined;
}

export interface ScanProgress {
  files: number;
  totalFiles: number;
  bytes: number;
  totalBytes: number;
}

/** Paths of files, directories or pipes, with `-` for stdin; or a stream of one log's bytes. */
export type ScanInput = string | readonly string[] | AsyncIterable<Uint8Array | string>;

/**
 * Analyses the sessions in saved logs; without `input`, those in the agents' session directories. A path that cannot be
 * read yields an entry marked `unreadable`, not an error.
 */
export async function scan(input?: ScanInput, options: ScanOptions = {}): Promise<Report> {
  const since = options.since === undefined ? Number.NEGATIVE_INFINITY : parseSinceOption(options.since);
  const hasVerdict = createVerdictFilter([options.verdict ?? []].flat());
  const readOptions: ReadOptions = {
    limits: resolveLimits(options),
    disable: parseDisabledRules(options.disable),
    shortcuts: options.shortcuts ?? true,
    signal: options.signal,
  };
  const logs = isStream(input)
    ? [await readSessions('-', toBuffers(input), readOptions)]
    : await readPaths(
        input === undefined ? findSessionDirectories() : toUniquePaths(input),
        since,
        readOptions,
        options,
      );
  const merged = mergeSubagents(logs);
  const reports = options.history ? await applyHistory(merged, readOptions.disable) : merged;
  const sessions = reports.filter(({ endedAt }) => endedAt === undefined || Date.parse(endedAt) >= since);
  return { version: 1, sessions: sessions.filter(hasVerdict) };
}

async function readPaths(
  paths: readonly string[],
  since: number,
  options: ReadOptions,
  { onProgress, cache: usesCache }: ScanOptions,
): Promise<LogResult[]> {
  const search = createLogSearch(TOOL_OUTPUT_DIRECTORIES);
  const isRecent = (found: LogSource): boolean => found.kind !== 'file' || found.modifiedAt >= since;
  const found = paths.flatMap((path) => findLogSources(path, search)).filter(isSessionSource);
  const recentSources = found.filter(isRecent);
  const totalBytes = recentSources.reduce((sum, source) => sum + (source.kind === 'file' ? source.size : 0), 0);
  const progress = { files: 0, totalFiles: recentSources.length, bytes: 0, totalBytes };

  function addProgress(byteCount: number): void {
    progress.bytes += byteCount;
    onProgress?.({ ...progress });
  }

  function* readChunksWithProgress(path: string): Generator<Buffer> {
    for (const chunk of readFileChunks(path)) {
      yield chunk;
      addProgress(chunk.length);
    }
  }

  using cache = usesCache ? new (await import('./log-cache.js')).LogCache(options) : undefined;
  const logs: LogResult[] = [];
  for (const source of recentSources) {
    const { kind, path } = source;
    progress.files++;
    if (kind === 'unreadable') {
      const { createUnreadableReport } = await import('./read-sessions.js');
      logs.push({ sessions: [createUnreadableReport(path, source.error)], isSubagent: false });
    } else if (kind === 'pipe') logs.push(await readSessions(path, openPipe(path), options));
    else if (kind === 'database') {
      const readLog = async (): Promise<LogResult> =>
        toPlainResult(await (await import('./read-store.js')).readStoredSessions(path, since, options));
      // With `since`, the result covers only part of the store.
      const log = await (cache && !Number.isFinite(since) ? cache.getOrRead(path, readLog) : readLog());
      if (log.sessions.length > 0 || Number.isFinite(since)) logs.push(log);
    } else {
      const endBytes = progress.bytes + source.size;
      const readLog = (): Promise<LogResult> => readSessions(path, readChunksWithProgress(path), options);
      const log = await (cache ? cache.getOrRead(path, readLog) : readLog());
      if (progress.bytes < endBytes) addProgress(endBytes - progress.bytes);
      options.signal?.throwIfAborted();
      if (!source.isAmbiguous || log.sessions[0]?.agent !== null || log.sessions[0].unreadable) logs.push(log);
    }
  }
  if (logs.length > 0 || recentSources.length < found.length) return logs;
  const { createUnknownReport } = await import('../monitor/session-report.js');
  return paths.map((file) => ({
    sessions: [
      {
        ...createUnknownReport({ file, skippedRecords: 0, notices: [] }),
        reason: 'The directory contains no agent logs.',
      },
    ],
    isSubagent: false,
  }));
}

/** Passes `log` through JSON, so that it has the members of a cached result, and holds no slice of a large string. */
const toPlainResult = (log: LogResult): LogResult => JSON.parse(JSON.stringify(log));

/** Imports the analysis on first use, as a scan of cached files needs none of it. */
async function readSessions(file: string, chunks: Chunks, options: ReadOptions): Promise<LogResult> {
  const reader = await import('./read-sessions.js');
  return toPlainResult(await reader.readSessions(file, chunks, options));
}

/** For a session file, includes its subagents' files, so that its report matches a scan of its directory. */
function findLogSources(path: string, search: LogSearch): LogSource[] {
  if (path === '-') return [{ kind: 'pipe', path }];
  if (parseStorePath(path)) return [{ kind: 'database', path, isAmbiguous: false }];
  const found = [...findLogs(path, search)];
  const directories = found[0]?.path === path ? getSubagentDirectories(path).filter(existsSync) : [];
  return [...found, ...directories.flatMap((directory) => [...findLogs(directory, search)])];
}

function findSessionDirectories(): string[] {
  const directories = AGENTS.flatMap((agent) => [
    ...agent.getSessionDirectories(process.env),
    ...(agent.getArchiveDirectories?.(process.env) ?? []),
  ]);
  const existingDirectories = directories.filter((directory) => existsSync(directory));
  if (existingDirectories.length === 0)
    throw new UsageError(`name a log to scan; there is no ${directories.join(' or ')}`);
  return existingDirectories;
}

function toUniquePaths(input: string | readonly string[]): readonly string[] {
  const paths = [input].flat();
  if (paths.some((path) => typeof path !== 'string')) throw new TypeError('scan takes paths, or a stream');
  return [...new Set(paths)];
}

const isStream = (input: unknown): input is AsyncIterable<Uint8Array | string> => Symbol.asyncIterator in Object(input);

/** Node gives a child its stdin as a socket, which cannot be opened again by name. */
const openPipe = (path: string): Chunks =>
  path === '-' || path === '/dev/stdin' ? process.stdin : createReadStream(path);

async function* toBuffers(stream: AsyncIterable<Uint8Array | string>): AsyncGenerator<Buffer> {
  for await (const chunk of stream) yield Buffer.isBuffer(chunk) ? chunk : Buffer.from(chunk);
}
