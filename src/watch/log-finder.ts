import { existsSync, type Stats, statSync } from 'node:fs';
import { basename } from 'node:path';
import { type FSWatcher, watch } from 'chokidar';
import { isSubagentPath, TOOL_OUTPUT_DIRECTORIES } from '../agents/session-layout.js';
import { parseStorePath } from '../agents/session-store.js';
import { createLogSearch, findLogs, isCompressedPath, type LogSource } from '../input/find-logs.js';
import { isSessionSource } from '../monitor/stored-log.js';
import { type StoreListener, StorePoller } from './store-poller.js';

/** A wait's timer starts when its log is found, so this interval adds to the report latency for a new root. */
const ROOT_CHECK_INTERVAL_MS = 400;
/** A shell glob can expand to thousands of roots, and checking them all costs as much as a full scan. */
const MAX_POLLED_ROOTS = 50;
const READY_DEBOUNCE_MS = 50;
/** The delay after a scan is this multiple of its CPU time, so the CPU share is independent of directory size. */
const RESCAN_DELAY_FACTOR = 300;
/** Subagents are evaluated through their parent, and compressed logs do not grow. */
const isIgnoredLog = (path: string): boolean => isSubagentPath(path) || isCompressedPath(path);

export interface LogChange {
  path: string;
  modifiedAt: number;
  size: number;
  /** `undefined` for a new file. */
  previousSize: number | undefined;
  previousModifiedAt: number | undefined;
}

export interface FinderListener extends StoreListener {
  /** Called for each log that exists at start-up. */
  onExisting(log: LogChange): void;
  onChange(log: LogChange): void;
}

/**
 * Reports changed logs under `roots` without reading them. File events give low latency; periodic scans cover lost
 * events and network file systems, which emit none.
 */
export class LogFinder {
  readonly #roots: readonly string[];
  readonly #listener: FinderListener;
  readonly #knownFiles = new Map<string, { size: number; modifiedAt: number; scanNumber: number }>();
  readonly #watchers = new Map<string, { fileId: string; watcher: FSWatcher }>();
  readonly #stores = new Map<string, StorePoller>();
  #timer: NodeJS.Timeout | undefined;
  #rescanTimer: NodeJS.Timeout | undefined;
  #scanCount = 0;
  #nextScanAt = 0;

  constructor(roots: readonly string[], listener: FinderListener) {
    this.#roots = roots;
    this.#listener = listener;
  }

  start(): void {
    this.#timer = setInterval(() => this.#poll(), ROOT_CHECK_INTERVAL_MS);
    this.#watchRoots();
    this.#scanRoots((log) => this.#listener.onExisting(log));
    for (const store of this.#stores.values()) store.poll(true);
  }

  async close(): Promise<void> {
    clearInterval(this.#timer);
    clearTimeout(this.#rescanTimer);
    await Promise.all([...this.#watchers.values()].map(({ watcher }) => watcher.close()));
  }

  #poll(): void {
    const isDue = performance.now() >= this.#nextScanAt;
    if (isDue || this.#roots.length <= MAX_POLLED_ROOTS) this.#watchRoots();
    if (isDue) this.#scanRoots();
    for (const [path, store] of this.#stores) if (!store.poll()) this.#stores.delete(path);
  }

  /** Changes during watcher setup emit no event, so this schedules one debounced scan. */
  #onReady(): void {
    clearTimeout(this.#rescanTimer);
    this.#rescanTimer = setTimeout(() => this.#scanRoots(), READY_DEBOUNCE_MS);
  }

  /** A root may not exist yet, or be removed and made again. */
  #watchRoots(): void {
    for (const root of this.#roots) {
      const fileId = getFileId(root);
      const previous = this.#watchers.get(root);
      if (previous?.fileId === fileId) continue;
      void previous?.watcher.close();
      this.#watchers.delete(root);
      if (fileId === undefined) continue;
      const { skippedNames } = createLogSearch(TOOL_OUTPUT_DIRECTORIES);
      // Each directory costs an inotify watch, and an agent may create one beside every session file.
      const isIgnored = (path: string, stats?: Stats): boolean =>
        path !== root &&
        stats?.isDirectory() === true &&
        (skippedNames.has(basename(path)) || existsSync(`${path}.jsonl`));
      const watcher = watch(root, {
        ignored: isIgnored,
        ignoreInitial: true,
        atomic: false,
        ignorePermissionErrors: true,
      })
        .on('add', (path) => this.#onFileEvent(path, root))
        .on('change', (path) => this.#onFileEvent(path, root))
        .on('ready', () => this.#onReady())
        .on('error', (error) => {
          const { code } = error as NodeJS.ErrnoException;
          this.#listener.onError(root, `File events have failed (${code}), so new logs may be noticed late.`);
        });
      this.#watchers.set(root, { fileId, watcher });
    }
  }

  #onFileEvent(path: string, root: string): void {
    const entry = { name: basename(path), isFile: () => true, isDirectory: () => false };
    for (const source of findLogs(path, createLogSearch(TOOL_OUTPUT_DIRECTORIES), path === root ? undefined : entry))
      this.#detectChange(source);
  }

  #scanRoots(onLog?: (log: LogChange) => void): void {
    const startCpuUsage = process.cpuUsage();
    const search = createLogSearch(TOOL_OUTPUT_DIRECTORIES);
    this.#scanCount++;
    const changes: LogChange[] = [];
    for (const root of this.#roots) for (const source of findLogs(root, search)) this.#detectChange(source, changes);
    for (const [path, { scanNumber }] of this.#knownFiles)
      if (scanNumber !== this.#scanCount) this.#knownFiles.delete(path);
    const { user, system } = process.cpuUsage(startCpuUsage);
    this.#nextScanAt = performance.now() + (RESCAN_DELAY_FACTOR * (user + system)) / 1000;
    for (const change of changes) (onLog ?? this.#listener.onChange)(change);
  }

  #detectChange(source: LogSource, changes?: LogChange[]): void {
    const { path } = source;
    if (!isSessionSource(source)) return;
    if (source.kind === 'database') this.#stores.getOrInsertComputed(path, () => new StorePoller(path, this.#listener));
    if (source.kind === 'unreadable') {
      const { code } = source.error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') this.#listener.onError(path, `Cannot read it (${code}).`);
    }
    if (source.kind !== 'file' || isIgnoredLog(path)) return;
    const { size, modifiedAt } = source;
    const previous = this.#knownFiles.get(path);
    if (previous) previous.scanNumber = this.#scanCount;
    if (previous?.size === size && previous.modifiedAt === modifiedAt) return;
    this.#knownFiles.set(path, { size, modifiedAt, scanNumber: this.#scanCount });
    const change = { path, size, modifiedAt, previousSize: previous?.size, previousModifiedAt: previous?.modifiedAt };
    if (changes) changes.push(change);
    else this.#listener.onChange(change);
  }
}

/**
 * Returns an id that survives renames, or `undefined` if `path` is inaccessible. Includes the birth time because inodes
 * are reused.
 */
export function getFileId(path: string): string | undefined {
  try {
    const { databasePath = path, sessionId = '' } = parseStorePath(path) ?? {};
    const stats = statSync(databasePath, { throwIfNoEntry: false });
    return stats && `${stats.dev}:${stats.ino}:${stats.birthtimeMs}:${sessionId}`;
  } catch {
    return undefined;
  }
}
