import { getSystemErrorMap } from 'node:util';
import { isSubagentRecord } from '../agents/session-layout.js';
import type { TrackerOptions } from '../analysis/tracker.js';
import type { SessionReport } from '../core/report.js';
import { createFramer, type RecordSink } from '../input/framer.js';
import { type Chunks, decodeLog } from '../input/read-log.js';
import { getSharedPartialParser } from '../monitor/partial-parser.js';
import { createTranscript } from '../monitor/saved-log/transcript.js';
import { createUnknownReport } from '../monitor/session-report.js';
import { isTimeSliceExpired, yieldToEventLoop } from './scheduling.js';

export interface ReadOptions extends TrackerOptions {
  shortcuts: boolean;
  signal: AbortSignal | undefined;
}

export interface LogResult {
  /** At least one. */
  sessions: SessionReport[];
  isSubagent: boolean;
  /** The error may be transient, so the result is not cached. */
  hasReadError?: true;
}

/** Analyses one input. After a read error, keeps the sessions parsed before it. */
export async function readSessions(file: string, chunks: Chunks, options: ReadOptions): Promise<LogResult> {
  const { signal } = options;
  const transcript = createTranscript(options);
  let isSubagent: boolean | undefined;
  const sink: RecordSink = {
    onRecord(value, line, prefixTime, prefix) {
      if (isSubagent !== false) isSubagent = isSubagentRecord(value) ?? isSubagent;
      transcript.onRecord(value, line, prefixTime, prefix);
    },
    onSkip: transcript.onSkip,
    onText: transcript.onText,
  };
  const framer = createFramer(sink, options.shortcuts ? getSharedPartialParser() : undefined);
  let readError: unknown;
  try {
    for await (const chunk of decodeLog(chunks)) {
      framer.push(chunk);
      if (isTimeSliceExpired()) await yieldToEventLoop();
      if (signal?.aborted) break;
    }
  } catch (error) {
    readError = error;
  }
  signal?.throwIfAborted();
  framer.end();
  transcript.end();
  const sessions = transcript.getReports(file);
  if (readError === undefined) return { sessions, isSubagent: isSubagent === true };
  if (sessions[0]?.agent === null)
    return { sessions: [createUnreadableReport(file, readError)], isSubagent: false, hasReadError: true };
  const notice = `Only part of the input could be read: ${describeError(readError)}.`;
  return {
    sessions: sessions.map((session) => markPartiallyRead(session, notice)),
    isSubagent: isSubagent === true,
    hasReadError: true,
  };
}

export const createUnreadableReport = (file: string, error: unknown): SessionReport => ({
  ...createUnknownReport({ file, skippedRecords: 0, notices: [] }),
  reason: `Cannot read it: ${describeError(error)}.`,
  unreadable: true,
});

/** The unread part is unknown, so a `clean` or `open` verdict becomes `unknown`. */
const markPartiallyRead = (session: SessionReport, notice: string): SessionReport => ({
  ...session,
  ...(['clean', 'open'].includes(session.verdict) && {
    verdict: 'unknown',
    reason: 'The rest of the log could not be read.',
  }),
  notices: [...session.notices, notice],
});

function describeError(error: unknown): string {
  const { errno = 0, syscall, message = String(error) } = error as NodeJS.ErrnoException;
  return (syscall && getSystemErrorMap().get(errno)?.[1]) || message;
}
