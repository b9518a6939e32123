import { existsSync } from 'node:fs';
import { formatStorePath, type StoredSession } from '../agents/session-store.js';
import { createChangeDetector, readStore } from '../monitor/stored-log.js';

/** A row is committed some time after the timestamp that it holds. */
const COMMIT_LAG_MS = 60_000;
/** A store cannot be read while its agent creates or migrates it. */
const ERROR_DELAY_MS = 1500;

export interface StoreListener {
  /** `isExisting`: the session was in the store at start-up. */
  onSession(path: string, modifiedAt: number, isExisting: boolean): void;
  onError(path: string, message: string): void;
}

/** Reports the sessions that change in one store. */
export class StorePoller {
  readonly #path: string;
  readonly #listener: StoreListener;
  readonly #mayHaveChanged: () => boolean;
  /** The `modifiedAt` of each session that the last query returned. */
  #recentSessions = new Map<string, number>();
  #since = 0;
  #failedAt: number | undefined;

  constructor(path: string, listener: StoreListener) {
    this.#path = path;
    this.#listener = listener;
    this.#mayHaveChanged = createChangeDetector(path);
  }

  /** Returns false if the store no longer exists. */
  poll(isStartup = false): boolean {
    if (!existsSync(this.#path)) return false;
    const sessions = this.#mayHaveChanged() ? this.#listSessions() : undefined;
    if (!sessions) return true;
    for (const { id, modifiedAt } of sessions)
      if (this.#recentSessions.get(id) !== modifiedAt)
        this.#listener.onSession(formatStorePath(this.#path, id), modifiedAt, isStartup);
    this.#recentSessions = new Map(sessions.map(({ id, modifiedAt }) => [id, modifiedAt]));
    this.#since = Date.now() - COMMIT_LAG_MS;
    return true;
  }

  #listSessions(): StoredSession[] | undefined {
    try {
      const { result, notice } = readStore(this.#path, (store, database) => store.listSessions(database, this.#since));
      this.#failedAt = undefined;
      if (notice) this.#listener.onError(this.#path, notice);
      return result;
    } catch (error) {
      this.#failedAt ??= performance.now();
      if (performance.now() - this.#failedAt >= ERROR_DELAY_MS)
        this.#listener.onError(this.#path, `Cannot read it: ${(error as Error).message}.`);
      return undefined;
    }
  }
}
