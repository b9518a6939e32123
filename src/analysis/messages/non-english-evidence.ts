import type { Evidence } from './english/evidence.js';
import type { Meaning } from './lexicon.js';

/** Each marks a clause as addressed to a person, or as a description of a program. */
const EXCLUDING_MEANINGS: Meaning[] = [
  'YOU',
  'PLEASE',
  'QUESTION',
  'ANSWER',
  'PERSON',
  'CAN',
  'ADVICE',
  'PROGRAM',
  'HABIT',
];

/** Finds evidence of a wait from the `meanings` of a clause alone. */
export function findNonEnglishEvidence(meanings: Meaning[]): Evidence[] {
  const hasAny = (...expected: Meaning[]): boolean => expected.some((meaning) => meanings.includes(meaning));
  if (hasAny(...EXCLUDING_MEANINGS)) return [];
  const isPastOrNegated = hasAny('NOT', 'NOTHING', 'PAST', 'FAULT');
  const candidates: [Evidence, boolean][] = [
    ['status', hasAny('WAIT') && hasAny('WORK', 'CI', 'DELEGATE', 'RESULT', 'FINISH', 'OTHER') && !isPastOrNegated],
    ['follow-up', hasAny('ONCE') && hasAny('FINISH') && hasAny('WILL') && hasAny('I', 'REPORT', 'STEP')],
    ['running', hasAny('RUNNING') && hasAny('STILL', 'DELEGATE') && !hasAny('SERVICE') && !isPastOrNegated],
  ];
  return candidates.filter(([, isFound]) => isFound).map(([evidence]) => evidence);
}
