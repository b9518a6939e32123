import { mkdirSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { DatabaseSync, type StatementSync } from 'node:sqlite';
import { crc32 } from 'node:zlib';
import { getCacheHome } from './state-home.js';

const DAY_MS = 86_400_000;
/** An entry that is not used for this long is deleted. */
const MAX_IDLE_MS = 30 * DAY_MS;
/** The precision of `used_at`, so that a daily scan of unchanged files seldom writes. */
const TOUCH_INTERVAL_MS = 7 * DAY_MS;
const DEFAULT_MAX_BYTES = 128 * 1024 * 1024;
/** Writes are batched up to this many characters, so that the database is locked only briefly. */
const MAX_BATCH_LENGTH = 1_000_000;
const LOCK_TIMEOUT_MS = 1000;
/** SQLITE_ERROR, as for an unexpected schema; SQLITE_CORRUPT; SQLITE_NOTADB. */
const CORRUPTION_CODES: unknown[] = [1, 11, 26];

// SQLite does not detect a changed byte or, with `synchronous` off, a torn write. `checksum` does.
const SCHEMA = `
  PRAGMA synchronous = OFF;
  CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, version TEXT, used_at INTEGER, size INTEGER, checksum INTEGER, value TEXT
  )`;
const SELECT_ENTRY = 'SELECT used_at, checksum, value FROM entries WHERE key = ? AND version = ?';
const REPLACE_ENTRY = 'REPLACE INTO entries VALUES (?, ?, ?, ?, ?, ?)';
const DELETE_EXCESS = `
  DELETE FROM entries WHERE used_at < :oldestUse OR rowid IN (
    SELECT id FROM (SELECT rowid AS id, sum(size) OVER (ORDER BY rowid DESC) AS total FROM entries)
    WHERE total > :maxBytes
  )`;

interface Entry {
  key: string;
  version: string;
  value: string;
}

/**
 * A private, bounded string cache in a SQLite file that processes share. No method throws: after a database error
 * every `get` is a miss, and a corrupt file is deleted so that the next process creates a new one.
 */
export class ResultCache implements Disposable {
  readonly #maxBytes: number;
  #path = '';
  #database: DatabaseSync | undefined;
  #selectEntry: StatementSync | undefined;
  #batch: Entry[] = [];
  #batchLength = 0;
  #isModified = false;

  constructor(fileName: string, maxBytes: number = DEFAULT_MAX_BYTES) {
    this.#maxBytes = maxBytes;
    this.#runGuarded(() => {
      // Throws for a user with no home directory.
      this.#path = join(getCacheHome(), fileName);
      mkdirSync(dirname(this.#path), { recursive: true, mode: 0o700 });
      // SQLite would create the file with mode 644. Its journal takes the mode of the file.
      writeFileSync(this.#path, '', { flag: 'a', mode: 0o600 });
      this.#database = new DatabaseSync(this.#path, { timeout: LOCK_TIMEOUT_MS });
      this.#database.exec(SCHEMA);
      this.#selectEntry = this.#database.prepare(SELECT_ENTRY);
    });
  }

  /** Returns the value that was set for `key` and `version`, if it is intact. */
  get(key: string, version: string): string | undefined {
    const row = this.#runGuarded(() => this.#selectEntry?.get(key, version));
    const value = row?.value;
    if (typeof value !== 'string' || row?.checksum !== computeChecksum({ key, version, value })) return undefined;
    if (Date.now() - Number(row.used_at) > TOUCH_INTERVAL_MS) this.set(key, version, value);
    return value;
  }

  /** Replaces any other version of `key`. */
  set(key: string, version: string, value: string): void {
    this.#isModified = true;
    this.#batch.push({ key, version, value });
    this.#batchLength += value.length;
    if (this.#batchLength > MAX_BATCH_LENGTH) this.#writeBatch();
  }

  /** Writes the last batch, and deletes the entries that are expired or, least recently written first, over the limit. */
  [Symbol.dispose](): void {
    if (this.#isModified) {
      this.#writeBatch();
      const limits = { oldestUse: Date.now() - MAX_IDLE_MS, maxBytes: this.#maxBytes };
      this.#runGuarded(() => this.#database?.prepare(DELETE_EXCESS).run(limits));
    }
    this.#close();
  }

  #writeBatch(): void {
    const entries = this.#batch.splice(0);
    const database = this.#database;
    this.#batchLength = 0;
    if (!database) return;
    this.#runGuarded(() => {
      const replaceEntry = database.prepare(REPLACE_ENTRY);
      database.exec('BEGIN IMMEDIATE');
      for (const entry of entries) {
        const { key, version, value } = entry;
        // The key is also stored in the index.
        const size = 2 * Buffer.byteLength(key) + version.length + Buffer.byteLength(value);
        if (size <= this.#maxBytes) replaceEntry.run(key, version, Date.now(), size, computeChecksum(entry), value);
      }
      database.exec('COMMIT');
    });
  }

  #runGuarded<T>(operation: () => T): T | undefined {
    try {
      return operation();
    } catch (error) {
      this.#close();
      if (CORRUPTION_CODES.includes((error as { errcode?: number }).errcode))
        this.#runGuarded(() => rmSync(this.#path));
      return undefined;
    }
  }

  #close(): void {
    this.#database?.close();
    this.#database = this.#selectEntry = undefined;
  }
}

const computeChecksum = ({ key, version, value }: Entry): number => crc32(value, crc32(key + version));
