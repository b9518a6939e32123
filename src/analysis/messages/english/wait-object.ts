import type { Matcher } from '../pattern.js';
import { DELEGATE, HUMAN_RESPONSE, PERSON, REMOTE_WORK, WORK } from './vocabulary.js';

const END_OF_PHRASE = /[,(] | - |\b(?:before|so|then|and (?:i|will)|i will)\b/;
const USER_ACTS = /\b(?:you|the user) (?!.*\bi\b)|\byou\W*$/;
/** These verbs apply to work, not to people. */
const COMPLETION_VERB = /\b(?:to finish|to complete|finishes|completes)\b/;
/** "Waiting for review" is a wait for people; "waiting for the review" is mostly for an agent. */
const CODE_REVIEW = /^ (?:for |on )?(?:a |code |pr |\w+'s )?(?:review|merge)\b(?! (?:agent|result|to |of ))/;
const FROM_PEOPLE =
  /^ i hear back\W*$|\btheir (?:fix|release|response)|\b(?:from|by) (?:you|the user|a human|(?:a|the) maintainer)/;

/** Classifies the first object in `text`, which follows "waiting for" or "when". */
export function classifyWaitObject(text: string): 'person' | 'work' | 'unknown' {
  const phrase = text.split(END_OF_PHRASE, 1)[0] ?? '';
  if (COMPLETION_VERB.test(phrase) && !USER_ACTS.test(phrase)) return 'work';
  const workIndex = Math.min(
    findMatchIndex(phrase, DELEGATE),
    findMatchIndex(phrase, WORK),
    findMatchIndex(phrase, REMOTE_WORK),
  );
  if (findMatchIndex(phrase, PERSON) < workIndex || CODE_REVIEW.test(phrase) || FROM_PEOPLE.test(phrase))
    return 'person';
  // "Confirmation" is a person's, unless it comes from work: "the agent's confirmation", "confirmation from CI".
  const responseIndex = findMatchIndex(phrase, HUMAN_RESPONSE);
  const source = workIndex === Infinity ? '' : phrase.slice(0, workIndex);
  if (responseIndex < workIndex && !/\bfrom\b/.test(source) && !DELEGATE.test(phrase)) return 'person';
  return workIndex < Infinity ? 'work' : 'unknown';
}

function findMatchIndex(text: string, matcher: Matcher): number {
  return matcher.exec(text)?.index ?? Infinity;
}
