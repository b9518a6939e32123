import type { Meaning, Term } from './lexicon.js';

/** "Not finished" means that work is left, and "not running" that it has stopped. */
const OPPOSITE: Partial<Record<Meaning, Meaning>> = {
  FINISH: 'LEFT',
  FINISHED: 'LEFT',
  ARRIVED: 'LEFT',
  WAIT: 'STOPPED',
  WATCH: 'STOPPED',
  RUNNING: 'STOPPED',
  LAUNCHED: 'STOPPED',
  LEFT: 'STOPPED',
};
/** A negation applies to this many terms, and ends at punctuation. */
const NEGATION_SCOPE_TERMS = 3;
const PUNCTUATION = /^(?:[:,，、(]| - )$/;

/** The meanings of `terms` in order, with each negated one replaced by its opposite. */
export function resolveMeanings(terms: Term[]): Meaning[] {
  const resolved: Meaning[] = [];
  let remainingScope = 0;
  for (const { text, meanings } of terms) {
    for (const meaning of meanings) resolved.push((remainingScope > 0 && OPPOSITE[meaning]) || meaning);
    if (meanings.includes('NOT') || meanings.includes('NOTHING')) remainingScope = NEGATION_SCOPE_TERMS;
    else remainingScope = PUNCTUATION.test(text) || meanings.includes('UNTIL') ? 0 : remainingScope - 1;
  }
  return resolved;
}
