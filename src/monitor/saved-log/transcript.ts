import { getLastTurn } from '../../analysis/session/turns.js';
import { Tracker, type TrackerOptions } from '../../analysis/tracker.js';
import type { JsonRecord } from '../../core/json.js';
import type { SessionReport } from '../../core/report.js';
import { EnvelopeReader } from '../../input/envelopes.js';
import { type LogLine, parseLogLine } from '../../input/prefix.js';
import type { RecordSink } from '../../input/sink.js';
import { PrefixClock } from '../prefix-clock.js';
import { createSessionReport, selectKnownReports } from '../session-report.js';
import { SessionRouter } from '../session-router.js';
import { createDetector, SkipLog } from '../transcript.js';
import { LogContext } from './log-context.js';

export interface Transcript extends Required<RecordSink> {
  /** Its sessions so far, in order of appearance. */
  readonly trackers: readonly Tracker[];
  /** Ends the input, and applies what the log shows of how each session ended. */
  end(): void;
  /** Evaluates the rules for every session. Returns at least one report. */
  getReports(file: string): SessionReport[];
}

const NO_PREFIX = parseLogLine('');

/** The sessions in one saved log, whichever agents wrote them. A `line` of 0 is a record from another file. */
export function createTranscript(options: TrackerOptions): Transcript {
  const detectRecord = createDetector();
  let detectQuotedRecord: typeof detectRecord | undefined;
  const skips = new SkipLog();
  const prefixClock = new PrefixClock();
  const context = new LogContext();
  const router = new SessionRouter((agent) => context.createSession(new Tracker(agent, options)));
  const getTrackers = (): Tracker[] => Array.from(router.entries, ({ tracker }) => tracker);
  let hasUnwrappedEvents = false;

  /** True if `record` is not an event of the current session, but part of the output of one of its tools. */
  function isQuotedRecord(record: JsonRecord, { isStderr }: LogLine): boolean {
    const { toolOutput } = context;
    const { latest } = router;
    // An agent writes its events to stdout, and may copy its tools' output to stderr.
    const isSideOutput = isStderr && latest?.usesStdout === true && !getLastTurn(latest.tracker.session)?.end;
    if (!toolOutput && !isSideOutput) return false;
    detectQuotedRecord ??= createDetector();
    const sessionId = detectQuotedRecord(record)?.sessionId;
    if (sessionId !== undefined && sessionId === latest?.tracker.session.id) return false;
    // The agent's own records may be interleaved with the copy, so one without an id needs an earlier one with an id.
    if (toolOutput) toolOutput.quotesSession ||= sessionId !== undefined;
    return isSideOutput || toolOutput?.quotesSession === true;
  }

  /** Returns false if no agent's reader accepts `record`. */
  function readRecord(record: JsonRecord, line: number, prefixTime?: number, prefix?: string): boolean {
    const logLine = prefix ? { ...parseLogLine(prefix), timestamp: prefixTime } : NO_PREFIX;
    if (isQuotedRecord(record, logLine)) return false;
    const previous = router.latest;
    const parsed = detectRecord(record, logLine.source);
    if (!parsed) {
      if (!context.toolOutput) previous?.damage.addUnknownRecord(record, previous.tracker.session.id);
      // Its time shows that the log went on.
      if (prefix) context.addText(prefix, line);
      return false;
    }
    const session = router.route(parsed);
    if (session !== previous) {
      for (const quoted of context.takeQuotedSessions(session, record)) router.evict(quoted);
    }
    context.addRecord(session, record, logLine, parsed.at);
    session.damage.addRecord(parsed);
    prefixClock.resolveTime(parsed.at, prefixTime, (at) => {
      const stamp = { at, line: line || undefined };
      for (const event of parsed.events) session.tracker.applyEvent(event, stamp);
    });
    return true;
  }

  const onText: Transcript['onText'] = (text, line) => context.addText(text, line);
  const onSkip: Transcript['onSkip'] = (line, reason, text) => {
    skips.add(line, reason);
    router.latest?.damage.addSkip(line, reason, text);
  };
  const envelopes = new EnvelopeReader({
    // If the input has unwrapped events, a wrapped event is a duplicate.
    onRecord: (...record) => void (hasUnwrappedEvents || readRecord(...record)),
    onSkip,
    onText,
  });

  return {
    get trackers() {
      return getTrackers();
    },
    onRecord(record, line, prefixTime, prefix) {
      if (readRecord(record, line, prefixTime, prefix)) hasUnwrappedEvents = true;
      else envelopes.read(record, line);
    },
    onSkip,
    onText,
    end() {
      envelopes.end();
      prefixClock.flush();
      context.flushText();
      for (const { tracker, ending, damage } of router.entries) {
        tracker.applyEvent({ type: 'input-ended' });
        const damageEvent = damage.createEvent(tracker.session);
        if (damageEvent) tracker.applyEvent(damageEvent);
        ending.apply(damage.isEndUnreadable);
      }
    },
    getReports(file) {
      const input = skips.getSummary(file);
      const reports = getTrackers().map((tracker) => {
        tracker.evaluateRules();
        return createSessionReport(tracker, input);
      });
      return selectKnownReports(reports, input);
    },
  };
}
