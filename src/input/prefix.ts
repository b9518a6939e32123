import { CLOSE_BRACE, isDigit, OPEN_BRACE, QUOTE, skipBlanks } from './bytes.js';

const MAX_PREFIX_BYTES = 512;

const TIME = String.raw`\d{4}[-/]\d\d[-/]\d\d[T ]\d\d:\d\d:\d\d(?:[.,]\d{1,9})?(?:Z| ?[+-]\d\d:?\d\d)?`;
const PREFIX_PARTS = [
  TIME,
  String.raw`\d\d:\d\d:\d\d(?:[.,]\d{1,9})?`,
  // [INFO], [2026-01-02 03:04:05], [pod/agent]
  String.raw`\[[^\]["{]{1,100}\]:?`,
  // gh run view --log: job, step, and on a step's first line a byte-order mark
  String.raw`[^\t"{][^\t]{0,199}\t[^\t]{1,200}\t(?:\xef\xbb\xbf)?(?=\d{4}-)`,
  // docker compose
  String.raw`[\w.-]{1,100} {1,100}\|`,
  // Kubernetes container logs, and docker build
  String.raw`std(?:out|err) [FP](?= )|#\d+ \d+\.\d+(?= )`,
  // GitLab's stream marker, after its timestamp
  String.raw`(?<=Z )[\da-f]{2}[OE][ +]`,
  // syslog and journalctl
  String.raw`(?:[A-Z][a-z]{2} [ \d]\d \d\d:\d\d:\d\d )?[\w.-]{1,100} [\w.-]{1,100}\[\d+\]:`,
  String.raw`(?:TRACE|DEBUG|INFO|WARN|WARNING|ERROR)\b:?`,
  // Colour codes as gh prints them
  String.raw`\^\[\[[\d;]{0,20}m`,
];
const KNOWN_PREFIX = new RegExp(`^(?:(?:${PREFIX_PARTS.join('|')}) ?){1,8}`);
const TIME_IN_PREFIX = new RegExp(TIME);
/** The parts of a prefix that vary between the lines of one writer: times, levels and stream names. */
const VARYING_PARTS = new RegExp(
  String.raw`${TIME}|[a-z]{3} [ \d]\d [\d:]{8}|\^\[\[[\d;]*m|\b(?:trace|debug|verbose|info|log|warn(?:ing)?|error|(?:std)?(?:out|err)(?: [FP]\b)?)\b`,
  'gi',
);

/** The text before a record on its first line. Decoded as Latin-1, so that lengths are in bytes. */
export interface LinePrefix {
  braceOffset: number;
  text: string;
  /** The number of blanks between a logger's prefix and the record. */
  indent: number;
  /** True if `text` is only a logger's prefix. After other text, a brace may be prose or code. */
  isLoggerOnly: boolean;
  timestamp: number | undefined;
}

/** The prefix before a possible record start on this line, if there is one. */
export function findLinePrefix(bytes: Buffer, start: number, end: number): LinePrefix | undefined {
  const limit = Math.min(end, start + MAX_PREFIX_BYTES);
  let braceOffset = start;
  while (braceOffset < limit && !(bytes[braceOffset] === OPEN_BRACE && isObjectStart(bytes, braceOffset, end)))
    braceOffset++;
  if (braceOffset === limit) return undefined;
  const text = bytes.toString('latin1', start, braceOffset);
  const remainder = text.slice(KNOWN_PREFIX.exec(text)?.[0].length ?? 0);
  const isLoggerOnly = /^[\0- [,]*$/.test(remainder);
  // Rejects a member of another record, and a line of a diff or a numbered listing.
  if (!isLoggerOnly && (/^\s*["'+]|":|[{}]/.test(remainder) || !/[\s:|>=\]]\[?$/.test(remainder))) return undefined;
  return {
    braceOffset,
    text,
    indent: isLoggerOnly ? remainder.length : 0,
    isLoggerOnly,
    timestamp: parseTimestamp(text),
  };
}

/** The position after a logger's prefix. */
export function skipKnownPrefix(bytes: Buffer, start: number, end: number): number {
  if (start === end || bytes[start] === QUOTE || bytes[start] === CLOSE_BRACE) return start;
  if (skipBlanks(bytes, start, end) > start) return start;
  const head = bytes.toString('latin1', start, Math.min(end, start + MAX_PREFIX_BYTES));
  return start + (KNOWN_PREFIX.exec(head)?.[0].length ?? 0);
}

/** A line of a log, split at the end of the logger's prefix. */
export interface LogLine {
  /** Names the writer, such as a container, a job or a worker. Empty if the prefix names none. */
  source: string;
  isStderr: boolean;
  timestamp: number | undefined;
  hasTimeZone: boolean;
  message: string;
}

export function parseLogLine(text: string): LogLine {
  const line = text.trimStart();
  const prefix = KNOWN_PREFIX.exec(line)?.[0] ?? '';
  const names = prefix.replace(VARYING_PARTS, ' ').match(/(?<![\w.])[a-z][\w./-]*/gi);
  return {
    source: names?.join(' ') ?? '',
    isStderr: /\bstderr\b/i.test(prefix),
    timestamp: parseTimestamp(prefix),
    hasTimeZone: /:\d\d(?:[.,]\d+)?(?:Z| ?[+-]\d\d:?\d\d)/.test(prefix),
    // A carriage return overwrites the text before it, such as GitLab's section markers.
    message: line.slice(Math.max(prefix.length, line.lastIndexOf('\r'))).trim(),
  };
}

/** The position after a prefix that differs from `template` only in its numbers, or -1. Handles unknown loggers. */
export function skipSamePrefix(bytes: Buffer, start: number, end: number, template: string): number {
  let offset = start;
  for (let index = 0; index < template.length;) {
    const expected = template.charCodeAt(index++);
    if (offset === end) return -1;
    const byte = bytes[offset++] as number;
    if (isDigit(expected) && isDigit(byte)) {
      while (index < template.length && isDigit(template.charCodeAt(index))) index++;
      while (offset < end && isDigit(bytes[offset] as number)) offset++;
    } else if (byte !== expected) return -1;
  }
  return offset;
}

function isObjectStart(bytes: Buffer, braceOffset: number, end: number): boolean {
  const next = skipBlanks(bytes, braceOffset + 1, end);
  return next === end || bytes[next] === QUOTE;
}

/** A time with no zone is taken as UTC, so that a log gives the same report on every machine. */
function parseTimestamp(prefix: string): number | undefined {
  const time = TIME_IN_PREFIX.exec(prefix)?.[0];
  if (time === undefined) return undefined;
  const timeOfDay = time.slice(11).replace(',', '.').replace(' ', '');
  const ms = Date.parse(`${time.slice(0, 10).replaceAll('/', '-')}T${timeOfDay}${/[Z+-]/.test(timeOfDay) ? '' : 'Z'}`);
  return Number.isNaN(ms) ? undefined : ms;
}
