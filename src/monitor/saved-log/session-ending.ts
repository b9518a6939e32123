import { getLastTurn } from '../../analysis/session/turns.js';
import type { Tracker } from '../../analysis/tracker.js';
import { type JsonRecord, LazyValue } from '../../core/json.js';
import type { LogLine } from '../../input/prefix.js';
import { describeExitFailure, type ExitStatement, parseExitStatement, splitWords } from './exit-statement.js';

/** Parallel calls return together, so a harness may print the output of an earlier record than the last. */
const RECENT_RECORD_COUNT = 4;
/** A statement adds detail to the first one if it follows within this many lines. */
const MAX_DETAIL_LINE_COUNT = 50;

const toJson = (value: unknown): string =>
  JSON.stringify(value, (_, member) => (member instanceof LazyValue ? member.value() : member));

/** What the log says after the last record of one session. Each further record of the session resets it. */
export class SessionEnding {
  /** The writer of the session's records, by their line prefix. */
  source = '';
  /** True if the same writer then began another session. */
  hasSuccessor = false;
  readonly #tracker: Tracker;
  /** The service that was started last before the session. */
  readonly #unitName: string;
  #recentRecords: JsonRecord[] = [];
  /** The JSON of `#recentRecords`, built on first use. */
  #recentJson: string | undefined;
  #lastRecordAt: number | undefined;
  /** True if `#lastRecordAt` is the record's own time, which a line's time matches only if it names its zone. */
  #needsTimeZone = false;
  /** The time of the exit, or else of the last line. */
  #endedAt: number | undefined;
  #exit: (ExitStatement & { line: number }) | undefined;
  #cause: ExitStatement['cause'];

  constructor(tracker: Tracker, unitName: string) {
    this.#tracker = tracker;
    this.#unitName = unitName;
  }

  addRecord(record: JsonRecord, source: string, prefixTime: number | undefined, recordTime: number | undefined): void {
    if (this.#recentRecords.push(record) > RECENT_RECORD_COUNT) this.#recentRecords.shift();
    this.source = source;
    this.#lastRecordAt = prefixTime ?? recordTime;
    this.#needsTimeZone = prefixTime === undefined;
    this.#recentJson = this.#endedAt = this.#exit = this.#cause = undefined;
    this.hasSuccessor = false;
  }

  /** True if one of the session's last records, or `nextRecord`, contains `text`. */
  isQuoted(text: string, nextRecord: JsonRecord = {}): boolean {
    this.#recentJson ??= toJson(this.#recentRecords);
    const escaped = JSON.stringify(text).slice(1, -1);
    return this.#recentJson.includes(escaped) || toJson(nextRecord).includes(escaped);
  }

  clearRecords(): void {
    this.#recentRecords = [];
    this.#recentJson = undefined;
  }

  /** Notes that the log has a line with this time. */
  addTime({ timestamp, hasTimeZone }: LogLine): void {
    if (!this.#exit && (hasTimeZone || !this.#needsTimeZone)) this.#endedAt = timestamp ?? this.#endedAt;
  }

  addText(logLine: LogLine, line: number): void {
    const { source, message } = logLine;
    if (this.#exit && line - this.#exit.line > MAX_DETAIL_LINE_COUNT) return;
    const names = `agent ${this.#tracker.session.agent.name} ${this.source} ${this.#unitName}`;
    const statement = parseExitStatement(message, new Set(splitWords(names)));
    if (!statement || this.isQuoted(statement.excerpt)) return;
    const isOtherWriter = source !== '' && this.source !== '' && source !== this.source;
    if (isOtherWriter && !statement.namesAgent) return;
    this.#cause ??= statement.cause;
    if (!statement.showsExit) return;
    this.addTime(logLine);
    this.#exit ??= { ...statement, line };
    this.#exit.status ??= statement.status;
    this.#exit.signal ??= statement.signal;
  }

  /** Applies the evidence as events. Call it after `input-ended`. */
  apply(isEndUnreadable: boolean): void {
    this.clearRecords();
    const tracker = this.#tracker;
    const { session } = tracker;
    // The text before a later session may be from its launch, long after this one ended.
    const endedAt = this.hasSuccessor && !this.#exit ? undefined : this.#endedAt;
    const silenceMs = endedAt === undefined ? 0 : Math.max(0, endedAt - (this.#lastRecordAt ?? endedAt));
    const hasExited = !session.hasExternalInput && (this.#exit !== undefined || this.hasSuccessor);
    if (silenceMs === 0 && !hasExited) return;
    if (!isEndUnreadable) tracker.applyEvent({ type: 'silence-observed', durationMs: silenceMs, hasExited });
    tracker.evaluateRules();
    const failure = this.#describeFailure(isEndUnreadable);
    if (
      tracker.getVerdict().verdict === 'stuck' &&
      (failure !== undefined || !hasExited || !getLastTurn(session)?.end)
    ) {
      // It blocked the job until it was stopped. With any other verdict, the remaining time is the harness's.
      if (session.now !== undefined) tracker.applyEvent({ type: 'input-ended' }, { at: session.now + silenceMs });
      return;
    }
    if (!hasExited) return;
    // After the last turn, the status may be the harness's own, or come from its signal to a CLI that was slow to exit.
    const turnEnd = getLastTurn(session)?.end;
    tracker.applyEvent({ type: 'agent-exited', failure: turnEnd && !turnEnd.interrupted ? undefined : failure });
  }

  #describeFailure(isEndUnreadable: boolean): string | undefined {
    const { calls } = this.#tracker.session;
    if (!this.#exit && !this.#cause)
      return isEndUnreadable ? undefined : 'was replaced by a later session of the same log';
    const isRunningKill = calls.values().some(({ command = '' }) => /\b(?:p?kill|killall)\b/.test(command));
    return describeExitFailure({ ...this.#exit, cause: this.#cause }, isRunningKill);
  }
}
