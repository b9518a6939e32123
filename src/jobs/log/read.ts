import { sanitizeForTerminal } from '../../output/masking/safe-text.js';
import { getEndOffset, listSegments, readRanges, type Segment } from './segments.js';
import {
  CONTEXT_BYTES,
  collapseCarriageReturns,
  decodeAndMask,
  trimLeadingPartialLine,
  trimTrailingPartialWord,
} from './text.js';

/** Returns the retained output or its last `lineCount` lines: masked, sanitised, and with a marker line at each gap. */
export function readLogText(directory: string, isFinal: boolean, lineCount?: number): string {
  const segments = listSegments(directory);
  if (lineCount === undefined) return readTextFrom(segments, 0, isFinal);
  for (let windowBytes = 8 * CONTEXT_BYTES; ; windowBytes *= 8) {
    const from = getEndOffset(segments) - windowBytes;
    const text = readTextFrom(segments, from, isFinal);
    const tail = takeLastLines(text, lineCount);
    if (from <= 0 || text.length - tail.length > CONTEXT_BYTES) return tail;
  }
}

function readTextFrom(segments: Segment[], from: number, isFinal: boolean): string {
  const ranges = readRanges(segments, from).map(trimLeadingPartialLine);
  let text = '';
  let end = 0;
  for (const range of ranges) {
    const isLast = range === ranges.at(-1);
    const { start, bytes } = isLast ? range : trimTrailingPartialWord(range);
    const lineBreak = text === '' || text.endsWith('\n') ? '' : '\n';
    if (start > end) text += `${lineBreak}[${start - end} bytes of output were not kept]\n`;
    text += sanitizeForTerminal(collapseCarriageReturns(decodeAndMask(bytes, isFinal || !isLast)));
    end = start + bytes.length;
  }
  return text;
}

export function takeLastLines(text: string, count: number): string {
  let start = text.endsWith('\n') ? text.length - 1 : text.length;
  for (let line = 0; line < count && start >= 0; line++) start = start === 0 ? -1 : text.lastIndexOf('\n', start - 1);
  return text.slice(start + 1);
}
