import { stripVTControlCharacters } from 'node:util';
import { runInNewContext } from 'node:vm';
import { UsageError } from '../../core/usage-error.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import type { ContiguousRange } from './segments.js';

/** In a string, `^` and `$` match at every line. `option` names the option in the error message. */
export function compilePattern(option: string, pattern: string | RegExp): RegExp {
  try {
    return pattern instanceof RegExp ? pattern : new RegExp(pattern, 'm');
  } catch (error) {
    throw new UsageError(`${option}: ${toSingleLine((error as Error).message, 200)}`);
  }
}

/** The text that patterns are matched against: unmasked, and without escape sequences. */
export const toSearchText = (ranges: ContiguousRange[]): string =>
  stripVTControlCharacters(ranges.map(({ bytes }) => bytes).join('\n'));

/** Returns the index of the first match, -1 if there is none, or `undefined` if the search exceeds `timeoutMs`. */
export function searchWithTimeout(text: string, pattern: RegExp, timeoutMs: number): number | undefined {
  try {
    // Only a `vm` timeout can interrupt catastrophic backtracking.
    return runInNewContext('text.search(pattern)', { text, pattern }, { timeout: timeoutMs });
  } catch {
    return undefined;
  }
}
