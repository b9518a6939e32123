import type { Agent } from '../../agents/agent.js';
import { findAgent } from '../../agents/index.js';
import { pushBounded } from '../../analysis/session/state.js';
import { getLastTurn } from '../../analysis/session/turns.js';
import type { Tracker } from '../../analysis/tracker.js';
import type { JsonRecord } from '../../core/json.js';
import { type LogLine, parseLogLine } from '../../input/prefix.js';
import { STATEMENT_PREFILTER } from './exit-statement.js';
import { SessionDamage } from './session-damage.js';
import { SessionEnding } from './session-ending.js';

export interface SavedSession {
  tracker: Tracker;
  ending: SessionEnding;
  damage: SessionDamage;
  /** True if it has records that are not marked as stderr. */
  usesStdout: boolean;
  /** The positions of its first and last records among all records of the input. */
  firstIndex: number;
  lastIndex: number;
}

const MAX_SOURCE_COUNT = 100;
/** Only the start of a line can hold its time. */
const TIMED_LINE = /^.{0,400}?\d\d:\d\d:\d\d/;
const MAX_PENDING_LINE_COUNT = 1000;
const MAX_STATEMENT_LINE_LENGTH = 1000;
/** A shorter id may occur in a text by chance. */
const MIN_ID_LENGTH = 8;
const UNIT_START = /\bStart(?:ed|ing) (\S+)\.service\b/;

/** Assigns the plain text of a saved log to the sessions that it is about. */
export class LogContext {
  /** The latest session of each writer. */
  readonly #sessionsBySource = new Map<string, SavedSession>();
  /** The writers that had several sessions in progress at once. */
  readonly #concurrentSources = new Set<string>();
  #recentSessions: SavedSession[] = [];
  #recordCount = 0;
  #unitName = '';
  /** Text is read late, because most of it is followed by a record of the only session, which makes it irrelevant. */
  readonly #pendingLines: { text: string; line: number }[] = [];
  #hasToolOutputCopies = false;
  /** The markers of the latest session's agent. */
  #markers: Agent['toolOutputMarkers'];
  /** Set inside a tool's output that the agent's CLI has copied to the log. */
  #toolOutput: { quotesSession: boolean } | undefined;

  get toolOutput(): { quotesSession: boolean } | undefined {
    return this.#toolOutput;
  }

  createSession(tracker: Tracker): SavedSession {
    this.flushText();
    const index = this.#recordCount + 1;
    const ending = new SessionEnding(tracker, this.#unitName);
    const session = {
      tracker,
      ending,
      damage: new SessionDamage(),
      usesStdout: false,
      firstIndex: index,
      lastIndex: index,
    };
    pushBounded(this.#recentSessions, session, MAX_SOURCE_COUNT);
    return session;
  }

  addRecord(
    entry: SavedSession,
    record: JsonRecord,
    { source, isStderr, timestamp }: LogLine,
    recordTime: number | undefined,
  ): void {
    const previous = this.#sessionsBySource.get(source);
    if (this.#pendingLines.length > 0) {
      if (previous === entry && this.#sessionsBySource.size === 1) this.#pendingLines.length = 0;
      else this.flushText();
    }
    entry.lastIndex = ++this.#recordCount;
    entry.usesStdout ||= !isStderr;
    entry.ending.addRecord(record, source, timestamp, recordTime);
    if (previous === entry) return;
    this.#markers = findAgent(entry.tracker.session.agent)?.toolOutputMarkers;
    if (!this.#markers) this.#toolOutput = undefined;
    if (this.#sessionsBySource.size >= MAX_SOURCE_COUNT) this.#sessionsBySource.clear();
    this.#sessionsBySource.set(source, entry);
    if (!previous) return;
    if (getLastTurn(previous.tracker.session)?.end) previous.ending.clearRecords();
    if (entry.firstIndex < entry.lastIndex) this.#concurrentSources.add(source);
    previous.ending.hasSuccessor = previous.ending.source === source && !this.#concurrentSources.has(source);
  }

  /**
   * Call it when the log returns to `session` with `record`. Removes and returns the sessions that began in between
   * and whose id is in the output of one of its tools.
   */
  takeQuotedSessions(session: SavedSession, record: JsonRecord): SavedSession[] {
    const candidates = this.#recentSessions.filter(({ firstIndex }) => firstIndex > session.lastIndex);
    const quoted = candidates.filter(({ tracker }) => {
      const { id } = tracker.session;
      return id !== undefined && id.length >= MIN_ID_LENGTH && session.ending.isQuoted(id, record);
    });
    this.#recentSessions = this.#recentSessions.filter((each) => !quoted.includes(each));
    for (const [source, each] of this.#sessionsBySource)
      if (quoted.includes(each)) this.#sessionsBySource.delete(source);
    return quoted;
  }

  addText(text: string, line: number): void {
    if (this.#isToolOutput(text)) return;
    if (this.#pendingLines.push({ text, line }) >= MAX_PENDING_LINE_COUNT) this.flushText();
  }

  /** Reads the pending lines. */
  flushText(): void {
    let timedLine: string | undefined;
    for (const { text, line } of this.#pendingLines.splice(0)) {
      if (text.length <= MAX_STATEMENT_LINE_LENGTH && STATEMENT_PREFILTER.test(text)) {
        this.#unitName = UNIT_START.exec(text)?.[1] ?? this.#unitName;
        this.#addTime(timedLine);
        timedLine = undefined;
        this.#addStatement(parseLogLine(text), line);
      }
      if (TIMED_LINE.test(text)) timedLine = text;
    }
    this.#addTime(timedLine);
  }

  #addStatement(logLine: LogLine, line: number): void {
    const writer = logLine.source === '' ? undefined : this.#sessionsBySource.get(logLine.source);
    for (const { ending } of writer ? [writer] : this.#sessionsBySource.values()) ending.addText(logLine, line);
  }

  #addTime(timedLine: string | undefined): void {
    if (timedLine === undefined) return;
    const logLine = parseLogLine(timedLine);
    for (const { ending } of this.#sessionsBySource.values()) ending.addTime(logLine);
  }

  #isToolOutput(text: string): boolean {
    const markers = this.#markers;
    if (!markers) return false;
    if (text.includes(markers.start)) {
      this.#toolOutput = { quotesSession: false };
      this.#hasToolOutputCopies = true;
    }
    if (!this.#toolOutput) return this.#hasToolOutputCopies && text.includes(markers.status);
    if (markers.end.test(text)) this.#toolOutput = undefined;
    return true;
  }
}
