import { type Duration, parseDuration } from '../core/duration.js';
import { type SessionReport, VERDICTS } from '../core/report.js';
import { UsageError } from '../core/usage-error.js';

/** Converts an age or a date to epoch milliseconds. A date without a time zone is local. */
export function parseSinceOption(since: Duration | Date): number {
  const ageMs = since instanceof Date ? undefined : parseDuration(since);
  if (ageMs !== undefined) return Date.now() - ageMs;
  const time = since instanceof Date ? since.getTime() : parseDate(String(since));
  if (!Number.isNaN(time)) return time;
  throw new UsageError(`--since: "${since}" is not a duration or a date; write it like 12h, 7d or 2026-07-01`);
}

function parseDate(text: string): number {
  const [, day, timeOfDay = '00:00'] = /^(\d{4}-\d\d-\d\d)(?:[T ](.+))?$/.exec(text) ?? [];
  return day === undefined ? Number.NaN : Date.parse(`${day}T${timeOfDay}`);
}

/** Empty `verdicts` matches every session. An unreadable file always matches, because its verdict is unknown. */
export function createVerdictFilter(verdicts: readonly string[] = []): (session: SessionReport) => boolean {
  const invalidVerdict = verdicts.find((name) => !VERDICTS.some((verdict) => verdict === name));
  if (invalidVerdict !== undefined)
    throw new UsageError(`--verdict: "${invalidVerdict}" is not one of ${VERDICTS.join(', ')}`);
  return ({ verdict, unreadable }) => verdicts.length === 0 || unreadable === true || verdicts.includes(verdict);
}
