import { isSubagentRecord } from '../agents/session-layout.js';
import type { JsonRecord } from '../core/json.js';
import { CLOSE_BRACE } from '../input/bytes.js';
import type { FileTail } from '../input/file-tail.js';
import { createFramer, type Framer } from '../input/framer.js';
import { getSharedPartialParser } from '../monitor/partial-parser.js';
import { SessionRouter } from '../monitor/session-router.js';
import { createLogTail } from '../monitor/stored-log.js';
import { createDetector } from '../monitor/transcript.js';
import { getFileId } from './log-finder.js';
import { isStale, RETENTION_MS } from './options.js';
import { type LogInfo, type WatchContext, WatchedSession } from './watched-session.js';

/** The file is briefly absent during log rotation. */
const MISSING_FILE_TIMEOUT_MS = 5000;

/** The part of a log that was written before it was followed. */
export interface LogHistory {
  bytes: number;
  /** The fallback timestamp for records that have none. */
  endedAt: number;
  /** True if the file was created after the watcher started. */
  isNewFile?: true;
}

/** One growing file, and the sessions in it. */
export class FollowedLog implements LogInfo {
  path: string;
  previousPath: string | undefined;
  /** The id of the last file read, which may since have been renamed. */
  fileId: string | undefined;
  readonly #context: WatchContext;
  readonly #history: LogHistory;
  readonly #router = new SessionRouter((agent) => new WatchedSession(agent, this, this.#context));
  readonly #detect = createDetector();
  #tail: FileTail;
  #framer: Framer;
  #offset = 0;
  #historyBytesLeft: number;
  #isSubagent: boolean | undefined;
  #wasReset = false;
  /** True if a new file starts with old records. `undefined` until the first record is read. */
  #isCopy: boolean | undefined;
  #grewAt = Number.NEGATIVE_INFINITY;
  #missingSince: number | undefined;

  constructor(path: string, history: LogHistory, context: WatchContext) {
    this.path = path;
    this.#history = history;
    this.#historyBytesLeft = history.bytes;
    if (!history.isNewFile) this.#isCopy = false;
    this.#context = context;
    this.#framer = this.#createFramer();
    this.#tail = this.#createTail();
  }

  get sessions(): ReadonlySet<WatchedSession> {
    return this.#router.entries;
  }

  get latestSession(): WatchedSession | undefined {
    return this.#router.latest;
  }

  /**
   * Continues the same file at its new `path`, or restarts at offset 0 if a new file has replaced it at `previousPath`.
   */
  moveTo(path: string): void {
    const isReplacement = path === this.previousPath && getFileId(path) !== this.fileId;
    this.previousPath = isReplacement ? undefined : this.path;
    this.path = path;
    if (isReplacement) this.#reset();
    this.#tail = this.#createTail();
  }

  read(): void {
    this.#tail.poll();
    const fileId = getFileId(this.path);
    this.fileId = fileId ?? this.fileId;
    this.#missingSince = fileId === undefined ? (this.#missingSince ?? this.#context.clock.now()) : undefined;
    // The file may have shrunk since `history.bytes` was measured.
    this.#historyBytesLeft = 0;
    this.#isCopy = false;
  }

  /** Reads new data and evaluates the due sessions. Returns false if the file no longer needs to be followed. */
  pollOnce(): boolean {
    const now = this.#context.clock.now();
    const dueSessions = [...this.sessions].filter((session) => session.isDue(now));
    if (dueSessions.length > 0) {
      // Before the read, so that an agent's final output is parsed before its exit is evaluated.
      for (const session of dueSessions) session.checkAgentExit();
      this.read();
      if (this.#missingSince !== undefined) return now - this.#missingSince < MISSING_FILE_TIMEOUT_MS;
    }
    // While the file grows, even by metadata only, its latest session may continue, so its state is retained.
    const isGrowing = now - this.#grewAt < RETENTION_MS;
    for (const session of dueSessions)
      if (!session.pollOnce() && !(isGrowing && session === this.latestSession)) this.#removeSession(session);
    return this.sessions.size > 0 || isGrowing;
  }

  close(): void {
    for (const session of this.sessions) this.#removeSession(session);
  }

  #createTail(): FileTail {
    const listener = { onData: (chunk: Buffer) => this.#push(chunk), onReset: () => this.#reset() };
    return createLogTail(this.path, listener, { from: this.#offset });
  }

  #push(chunk: Buffer): void {
    this.#offset += chunk.length;
    const history = chunk.subarray(0, this.#historyBytesLeft);
    if (history.length > 0) this.#pushToFramer(history);
    this.#historyBytesLeft -= history.length;
    if (history.length === chunk.length) return;
    this.#pushToFramer(chunk.subarray(history.length));
    if (!this.#isCopy) this.#grewAt = this.#context.clock.now();
  }

  #pushToFramer(bytes: Buffer): void {
    this.#framer.push(bytes);
    // Some writers leave their last record without a line end.
    if (bytes.at(-1) === CLOSE_BRACE) this.#framer.flush();
  }

  /** Keeps the sessions, because a live agent continues its session in the rotated log. */
  #reset(): void {
    this.#framer = this.#createFramer();
    this.#isSubagent = undefined;
    this.#wasReset = true;
    this.#offset = 0;
  }

  #createFramer(): Framer {
    const record = (value: JsonRecord, line: number, prefixTime?: number): void => {
      this.#isSubagent ??= isSubagentRecord(value);
      if (!this.#isSubagent) this.#onRecord(value, line, prefixTime);
    };
    return createFramer(
      {
        onRecord: record,
        onSkip: (line, reason) => this.latestSession?.onSkippedRecord(line, reason, this.#historyBytesLeft > 0),
      },
      getSharedPartialParser(),
    );
  }

  #onRecord(value: JsonRecord, line: number, prefixTime: number | undefined): void {
    const parsed = this.#detect(value);
    if (!parsed) return;
    const { events } = parsed;
    const sessionCount = this.sessions.size;
    const watched = this.#router.route(parsed);
    // Another run has overwritten the file, so the earlier sessions get no more records.
    if (this.#wasReset && this.sessions.size > sessionCount)
      for (const other of this.sessions) if (other !== watched) this.#removeSession(other);
    this.#wasReset = false;
    const at = parsed.at ?? prefixTime;
    if (at === undefined) this.#isCopy ??= false;
    else if (this.#isCopy !== false) this.#isCopy = isStale(at, this.#context);
    if (this.#historyBytesLeft > 0 || this.#isCopy) watched.replayHistory(events, line, at, this.#history.endedAt);
    else watched.applyLiveEvents(events, line, parsed.at);
  }

  #removeSession(watched: WatchedSession): void {
    watched.reportLossDelta();
    this.#router.evict(watched);
  }
}
