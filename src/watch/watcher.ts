import { accessSync, constants } from 'node:fs';
import { parseStorePath } from '../agents/session-store.js';
import { setBounded } from '../analysis/session/state.js';
import { Clock } from '../monitor/clock.js';
import { maskSecrets } from '../output/masking/safe-text.js';
import { AgentLocator } from './agent-locator.js';
import { FollowedLog, type LogHistory } from './followed-log.js';
import { getFileId, type LogChange, LogFinder } from './log-finder.js';
import { isStale, type WatchSettings } from './options.js';
import type { WatchContext, WatchedSession } from './watched-session.js';

const POLL_INTERVAL_MS = 400;
/** Some file systems store timestamps with one-second resolution. */
const MTIME_TOLERANCE_MS = 1000;

/** Follows the logs under `roots` and evaluates their live sessions. */
export class Watcher {
  readonly #context: WatchContext;
  readonly #finder: LogFinder;
  readonly #logs = new Map<string, FollowedLog>();
  /** Logs whose processing threw. They are not reopened, because the error would recur. */
  readonly #failedPaths = new Map<string, true>();
  readonly #reportedKeys = new Map<string, true>();
  /** The last path at which each followed file was read, by its id. */
  readonly #pathsByFileId = new Map<string | undefined, string>();
  readonly #startedAt = Date.now();
  #timer: NodeJS.Timeout | undefined;
  #totalLostMs = 0;

  constructor(roots: readonly string[], settings: WatchSettings) {
    this.#context = {
      settings,
      clock: new Clock(settings.now),
      locator: new AgentLocator(),
      markReported: (keys) => this.#markReported(keys),
      onLost: (ms) => {
        this.#totalLostMs += ms;
      },
    };
    this.#finder = new LogFinder(roots, {
      onExisting: (log) => this.#onExisting(log),
      onChange: (log) => this.#onChange(log),
      onSession: (path, modifiedAt, isExisting) => this.#onStoredSession(path, modifiedAt, isExisting),
      onError: (path, message) => this.#emitWarning(path, message),
    });
  }

  start(): void {
    this.#finder.start();
    this.#timer = setInterval(() => this.#pollOnce(), POLL_INTERVAL_MS);
  }

  /** Returns the live and recently ended sessions. */
  getSessions(): WatchedSession[] {
    return [...this.#logs.values()]
      .flatMap((log) => [...log.sessions])
      .filter(({ hasBeenActive, verdict }) => hasBeenActive && verdict !== 'unknown');
  }

  /** Returns the total for all sessions since start-up. Monotonic. */
  getLostMs(): number {
    for (const session of this.getSessions()) session.reportLossDelta();
    return this.#totalLostMs;
  }

  /** Waits for pending stops, then removes all sessions, so that the final metrics file lists none. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([this.#finder.close(), ...this.getSessions().map(({ pendingStop }) => pendingStop)]);
    for (const log of this.#logs.values()) this.#removeLog(log);
  }

  /** A session in a store has no size, so only the times of its records show which are history. */
  #onStoredSession(path: string, modifiedAt: number, isExisting: boolean): void {
    const followed = this.#logs.get(path);
    if (followed) this.#runGuarded(followed, () => followed.read());
    else if (isExisting || isStale(modifiedAt, this.#context)) this.#onExisting({ path, size: Infinity, modifiedAt });
    else this.#openLog(path, { bytes: 0, endedAt: modifiedAt, isNewFile: true });
  }

  #onExisting({ path, size, modifiedAt }: Pick<LogChange, 'path' | 'size' | 'modifiedAt'>): void {
    if (isStale(modifiedAt, this.#context) && !this.#context.locator.mayHaveWriter(path)) return;
    const log = this.#openLog(path, { bytes: size, endedAt: modifiedAt });
    // Polls immediately, so that stale logs are not all in memory at once.
    if (log) this.#runGuarded(log, () => log.pollOnce());
  }

  #onChange(change: LogChange): void {
    const { path, size, previousSize, modifiedAt, previousModifiedAt } = change;
    const followed = this.#logs.get(path);
    if (followed) {
      this.#runGuarded(followed, () => followed.read());
      return;
    }
    const fileId = getFileId(path) ?? '';
    const renamedLog = this.#logs.get(this.#pathsByFileId.get(fileId) ?? '');
    const rotatedLog = [...this.#logs.values()].find(({ previousPath }) => previousPath === path);
    if (renamedLog) {
      // If the old path exists again, the sessions continue there.
      if (getFileId(renamedLog.path) === undefined) this.#moveLog(renamedLog, path);
    } else if (rotatedLog) {
      this.#moveLog(rotatedLog, path);
    } else if (previousSize === undefined) {
      const isOld = modifiedAt < this.#startedAt - MTIME_TOLERANCE_MS || this.#pathsByFileId.has(fileId);
      if (isOld) this.#onExisting(change);
      else this.#openLog(path, { bytes: 0, endedAt: modifiedAt, isNewFile: true });
    } else if (size !== previousSize) {
      this.#openLog(path, { bytes: size > previousSize ? previousSize : 0, endedAt: previousModifiedAt ?? modifiedAt });
    }
  }

  #moveLog(log: FollowedLog, path: string): void {
    this.#logs.delete(log.path);
    this.#logs.set(path, log);
    log.moveTo(path);
    this.#runGuarded(log, () => log.read());
  }

  #openLog(path: string, history: LogHistory): FollowedLog | undefined {
    if (this.#failedPaths.has(path)) return undefined;
    try {
      accessSync(parseStorePath(path)?.databasePath ?? path, constants.R_OK);
    } catch (error) {
      const { code } = error as NodeJS.ErrnoException;
      if (code !== 'ENOENT') this.#emitWarning(path, `Cannot read it (${code}).`);
      return undefined;
    }
    const log = new FollowedLog(path, history, this.#context);
    this.#logs.set(path, log);
    this.#runGuarded(log, () => log.read());
    return this.#logs.get(path);
  }

  #pollOnce(): void {
    this.#context.locator.clearCache();
    for (const log of this.#logs.values()) this.#runGuarded(log, () => log.pollOnce());
  }

  /** Isolates errors in `operation` to `log`. Stops following `log` if `operation` returns false. */
  #runGuarded(log: FollowedLog, operation: () => unknown): void {
    try {
      if (operation() === false) this.#removeLog(log);
      else if (this.#pathsByFileId.get(log.fileId) !== log.path) setBounded(this.#pathsByFileId, log.fileId, log.path);
    } catch (error) {
      this.#logs.delete(log.path);
      setBounded(this.#failedPaths, log.path, true);
      this.#emitWarning(log.path, `No longer followed, after a fault: ${error}`);
    }
  }

  #removeLog(log: FollowedLog): void {
    log.close();
    this.#logs.delete(log.path);
  }

  #markReported(keys: string[]): boolean {
    const isNew = keys.every((key) => !this.#reportedKeys.has(key));
    for (const key of keys) if (!this.#reportedKeys.has(key)) setBounded(this.#reportedKeys, key, true);
    return isNew;
  }

  #emitWarning(file: string, message: string): void {
    if (!this.#markReported([`${file} ${message}`])) return;
    this.#context.settings.onEvent({ event: 'warning', sessionId: null, file, message: maskSecrets(message) });
  }
}
