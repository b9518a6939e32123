import { StringDecoder } from 'node:string_decoder';
import { stripVTControlCharacters } from 'node:util';
import { maskSecrets } from '../../output/masking/safe-text.js';
import type { ContiguousRange } from './segments.js';

/**
 * Bytes before the requested range that are masked with it, so that a secret's prefix is seen. Enough for a private
 * key.
 */
export const CONTEXT_BYTES = 16 * 1024;

// biome-ignore lint/suspicious/noControlCharactersInRegex: it looks for an escape sequence
const INCOMPLETE_ESCAPE = /\x1b(?:\[[\d;?]*)?$/;
/** A prefix shorter than `min` reveals little more than the secret's type; a word longer than `max` is not a secret. */
const SECRET_LENGTH = { min: 12, max: 4096 };

/**
 * Decodes `bytes`, strips escape sequences and masks secrets. Unless `isFinal`, withholds an incomplete character or
 * escape sequence, and a last word that may be the prefix of a secret.
 */
export function decodeAndMask(bytes: Buffer, isFinal: boolean): string {
  if (isFinal) return maskSecrets(stripVTControlCharacters(bytes.toString()));
  const text = stripVTControlCharacters(new StringDecoder().write(bytes).replace(INCOMPLETE_ESCAPE, ''));
  const tail = text.slice(-SECRET_LENGTH.max - 1);
  const word = tail.split(/[^!-~]/).at(-1) as string;
  const mayBeSecret = word.length >= SECRET_LENGTH.min && word.length <= SECRET_LENGTH.max && /[a-z]/i.test(word);
  return maskSecrets(mayBeSecret ? text.slice(0, -word.length) : text);
}

/** Keeps only the last non-blank version of each line that `\r` overwrites. */
export function collapseCarriageReturns(text: string): string {
  if (!text.includes('\r')) return text;
  const getLastOverwrite = (line: string): string => line.split('\r').findLast((part) => part.trim() !== '') ?? '';
  return text
    .split('\n')
    .map((line) => (line.includes('\r') ? getLastOverwrite(line) : line))
    .join('\n');
}

/** Drops a line whose start is missing, because a partial secret cannot be recognised. */
export function trimLeadingPartialLine({ start, bytes }: ContiguousRange): ContiguousRange {
  if (start === 0) return { start, bytes };
  const head = bytes.toString('latin1', 0, SECRET_LENGTH.max);
  const lineEnd = head.search(/[\n\r]/);
  const trimLength = lineEnd >= 0 ? lineEnd + 1 : head.search(/\s|$/);
  return { start: start + trimLength, bytes: bytes.subarray(trimLength) };
}

/** Drops the last word, which a gap in the log may have truncated. */
export function trimTrailingPartialWord({ start, bytes }: ContiguousRange): ContiguousRange {
  const tail = bytes.toString('latin1', Math.max(0, bytes.length - SECRET_LENGTH.max));
  return { start, bytes: bytes.subarray(0, bytes.length - (tail.split(/[ \t\r\n]/).at(-1) as string).length) };
}

/** Returns at most the last `maxLength` characters, from a line start if that keeps more than half of them. */
export function takeLastCharacters(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  const lineStart = text.indexOf('\n', text.length - maxLength - 1) + 1;
  if (lineStart > 0 && text.length - lineStart > maxLength / 2) return text.slice(lineStart);
  return text.slice(text.length - maxLength).replace(/^[\uDC00-\uDFFF]/, '');
}
