import { realpathSync, type Stats, statSync } from 'node:fs';
import { resolve } from 'node:path';
import { resolveSecretlintPath } from '../output/masking/secretlint.js';
import { ResultCache } from '../storage/result-cache.js';
import type { LogResult, ReadOptions } from './read-sessions.js';

/** File times advance in ticks, so a second write within one tick leaves them unchanged. */
const FINE_TICK_MS = 20;
/** For file systems that keep whole seconds, or even seconds only. */
const COARSE_TICK_MS = 2000;

/** The results of unchanged log files, from earlier scans by the same build with the same options. */
export class LogCache implements Disposable {
  readonly #cache = new ResultCache('scan.sqlite');
  readonly #keyPrefix: string;

  constructor({ signal, ...options }: ReadOptions) {
    // An installation or a rebuild replaces these files, the first of which is the bundle that holds this code.
    const codeFiles = [new URL(import.meta.url), resolveSecretlintPath()];
    const build = [process.version, ...codeFiles.map((file) => formatVersion(statSync(file)))];
    // A timestamp with no zone is read as local time.
    const timeZone = [process.env.TZ, ...[0, 6].map((month) => new Date(2026, month).getTimezoneOffset())];
    this.#keyPrefix = JSON.stringify([build, timeZone, options]);
  }

  /** Returns the cached result of the file at `path`, or else calls `readLog` and caches its result. */
  async getOrRead(path: string, readLog: () => Promise<LogResult>): Promise<LogResult> {
    const version = getStableVersion(path);
    if (version === undefined) return readLog();
    // A result names its file as `path` spells it.
    const key = [this.#keyPrefix, resolve(path), path].join('\n');
    const json = this.#cache.get(key, version);
    if (json !== undefined) return JSON.parse(json);
    const log = await readLog();
    if (!log.hasReadError) this.#cache.set(key, version, JSON.stringify(log));
    return log;
  }

  [Symbol.dispose](): void {
    this.#cache[Symbol.dispose]();
  }
}

/** Returns a string that any later write to the file changes, or `undefined` if there is none. */
function getStableVersion(path: string): string | undefined {
  const now = Date.now();
  const isStable = ({ ctimeMs }: Stats): boolean =>
    now - ctimeMs > (ctimeMs % 1000 === 0 ? COARSE_TICK_MS : FINE_TICK_MS);
  try {
    // A SQLite store has its latest records in a write-ahead log beside its real path. A reader may create an empty one.
    const writeAheadLog = statSync(`${realpathSync.native(path)}-wal`, { throwIfNoEntry: false });
    const files = [statSync(path), ...(writeAheadLog?.size ? [writeAheadLog] : [])];
    return files.every(isStable) ? files.map(formatVersion).join(' ') : undefined;
  } catch {
    return undefined;
  }
}

const formatVersion = ({ dev, ino, size, mtimeMs, ctimeMs }: Stats): string =>
  [dev, ino, size, mtimeMs, ctimeMs].join();
