import { lazyRegex, matchAny, regexGroup, withPrefilter } from '../pattern.js';
import type { Evidence } from './evidence.js';
import { DELEGATE, NUMBER, NUMBER_WORDS, PERSON } from './vocabulary.js';

const PHRASE_END = regexGroup`(?=\W*$|[,:]| [-(]| so far| now\b| before\b)`;

const FRACTION = withPrefilter(/\/|of/, lazyRegex`\b(${NUMBER})(?: ?/ ?| of | of the | out of )(${NUMBER})\b`);
const COMPLETED = lazyRegex`^(?: \S+){0,4}? (?:back|in|done|reported|returned|received|complete|completed|finished|
  landed|ready|collected)${PHRASE_END}`;
const ACKNOWLEDGED = /^(?:(?:ack|ok|noted|received|progress|at|that is|now at)[,: -]+)?$/;
const REMAINDER = matchAny(
  withPrefilter(
    lazyRegex` (?:to go|to come|left|remaining|remains|remain|outstanding|pending|due|out|now)${PHRASE_END}`,
    lazyRegex`\b(?!0 )(?:${NUMBER}|a few|a couple)(?: \S+){0,4}? (?:to go|to come|left|remaining|remains?|outstanding|pending|
      due|out)${PHRASE_END}|(?:^|, | - )(?:just|only) .{0,40}(?:left|remains?|remaining|outstanding|to go|
      agent now)${PHRASE_END}`,
  ),
  withPrefilter(/ more/, lazyRegex`(?:^|, |expecting )${NUMBER} more(?: \S+)?${PHRASE_END}`),
  lazyRegex`^(?:(?:remaining|outstanding|pending|still out): \S|still (?:need|missing|expecting) (?!to |a |an )|
    that leaves (?:the|just|only) |down to the (?:last|final))`,
  /is the last one(?: left| out)?\W*$|stragglers?\W*$| on (?:its|their) way/,
);
/** Items that the agent completes by working, not by waiting. */
const OWN_WORK_ITEMS = lazyRegex`\b(?:error|warning|failure|issue|todo|item|thing|question|bug|file|step|caveat|phase|
  milestone|note|nit|gap|day|option|change|fix|commit|comment)(?:e?s)?\b`;

/** Finds a count of completed or outstanding work: "3 of 5 back", "Two to go". */
export function findCountEvidence(clause: string): Evidence | undefined {
  if (REMAINDER.test(clause)) {
    if (DELEGATE.test(clause)) return 'running';
    return OWN_WORK_ITEMS.test(clause) || PERSON.test(clause) ? undefined : 'hint';
  }
  if (!hasPartialCompletionCount(clause)) return undefined;
  if (DELEGATE.test(clause)) return 'running';
  return OWN_WORK_ITEMS.test(clause) ? undefined : 'hint';
}

function hasPartialCompletionCount(clause: string): boolean {
  const fraction = FRACTION.exec(clause);
  if (!fraction) return false;
  const [matchedText, numerator = '', denominator = ''] = fraction;
  const rest = clause.slice(fraction.index + matchedText.length);
  const isStandalone = ACKNOWLEDGED.test(clause.slice(0, fraction.index)) && /^(?:\W*$|,| [-(])/.test(rest);
  return toNumber(numerator) < toNumber(denominator) && (isStandalone || COMPLETED.test(rest));
}

function toNumber(word: string): number {
  return NUMBER_WORDS.includes(word) ? NUMBER_WORDS.indexOf(word) + 1 : Number(word);
}
