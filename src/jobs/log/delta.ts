import { sanitizeForTerminal } from '../../output/masking/safe-text.js';
import { type Cursor, INITIAL_CURSOR, moveCursor, readCursor } from './cursor.js';
import { getEndOffset, listSegments, readRanges, type Segment } from './segments.js';
import {
  CONTEXT_BYTES,
  collapseCarriageReturns,
  decodeAndMask,
  takeLastCharacters,
  trimLeadingPartialLine,
} from './text.js';

/** Read in addition to `maxLength`, because escape sequences and overwritten lines are removed. */
const EXTRA_READ_BYTES = 256 * 1024;

export interface LogDelta {
  output: string;
  /** The number of unread bytes before `output` that were omitted. */
  omittedBytes: number;
}

/**
 * Returns the last `maxLength` characters of unread output and advances the cursor. `isFinal` means that the log is
 * complete.
 */
export function readLogDelta(directory: string, isFinal: boolean, maxLength: number): LogDelta {
  for (;;) {
    const cursor = readCursor(directory);
    const from = cursor ?? INITIAL_CURSOR;
    const segments = listSegments(directory);
    const to = { offset: Math.max(from.offset, getEndOffset(segments)), isFinal: isFinal || from.isFinal };
    const delta = readDeltaBetween(segments, from, to, maxLength);
    if (!cursor || moveCursor(directory, cursor, to)) return delta;
  }
}

/** Returns the last `maxLength` characters of output, ignoring the cursor. */
export function readLogTail(directory: string, isFinal: boolean, maxLength: number): string {
  const segments = listSegments(directory);
  return readDeltaBetween(segments, INITIAL_CURSOR, { offset: getEndOffset(segments), isFinal }, maxLength).output;
}

function readDeltaBetween(segments: Segment[], from: Cursor, to: Cursor, maxLength: number): LogDelta {
  if (from.offset === to.offset && from.isFinal === to.isFinal) return { output: '', omittedBytes: 0 };
  const requestedOffset = Math.max(from.offset, to.offset - 4 * maxLength - EXTRA_READ_BYTES);
  const range = readRanges(segments, requestedOffset - CONTEXT_BYTES).at(-1);
  if (!range) return { output: '', omittedBytes: to.offset - from.offset };
  const { start, bytes } = trimLeadingPartialLine(range);
  const startOffset = Math.max(requestedOffset, start);
  const previousText = decodeAndMask(bytes.subarray(0, startOffset - start), from.isFinal);
  const fullText = decodeAndMask(bytes, to.isFinal);
  const newText = collapseCarriageReturns(fullText.slice(getCommonPrefixLength(previousText, fullText)));
  const truncatedText = takeLastCharacters(newText, maxLength);
  // Invalid UTF-8 grows when decoded, so the count is capped at the raw length.
  const truncatedBytes = Math.min(
    Buffer.byteLength(newText) - Buffer.byteLength(truncatedText),
    to.offset - startOffset,
  );
  return { output: sanitizeForTerminal(truncatedText), omittedBytes: startOffset - from.offset + truncatedBytes };
}

function getCommonPrefixLength(a: string, b: string): number {
  let length = 0;
  while (length < a.length && a[length] === b[length]) length++;
  return length;
}
