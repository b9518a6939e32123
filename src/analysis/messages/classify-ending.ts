import type { Clause } from './clause.js';
import { findEnglishSpeechActs, type SpeechAct } from './english/speech-acts.js';
import { parseMessage } from './parse-message.js';

/** How a final message ends, apart from a wait. `sentence` is the deciding sentence. */
export type MessageEnding =
  /** `needs-input`: a question or request in place of the work. `unfinished`: the work failed or is incomplete. */
  | { kind: 'needs-input' | 'unfinished'; sentence: string }
  /** `finished`: reports finished work, with or without an offer. `neutral`: an answer or a greeting. */
  | { kind: 'finished' | 'neutral' };

/** A request counts only within this many final clauses. List items, such as the options of a choice, are not counted. */
const CLOSING_CLAUSE_COUNT = 3;
const NON_ENGLISH_GREETING =
  /^[¡\s]*(?:hola|ol[aá]|oi|hallo|bonjour|salut|ciao|привет|здравствуй|你好|您好|こんにちは|안녕)(?![a-z])/i;

/** Classifies how `text` ends. The result is independent of `classifyMessage`. */
export function classifyEnding(text: string): MessageEnding {
  if (NON_ENGLISH_GREETING.test(text)) return { kind: 'neutral' };
  const clauses = parseMessage(text).clauses.map((clause) => ({ ...clause.sentence, acts: findSpeechActs(clause) }));
  const firstClosingClause = clauses.filter(({ isListItem }) => !isListItem).at(-CLOSING_CLAUSE_COUNT);
  const closingClauses = firstClosingClause ? clauses.slice(clauses.indexOf(firstClosingClause)) : clauses;
  const findSentence = (act: SpeechAct, scope = clauses): string | undefined =>
    scope.find(({ acts }) => acts.includes(act))?.text;

  const isCompletionReported = findSentence('completion') !== undefined;
  const failure = findSentence('failure') ?? (isCompletionReported ? undefined : findSentence('caveat'));
  const isFinished = isCompletionReported && failure === undefined;
  const request =
    findSentence('request', isFinished ? closingClauses : clauses) ??
    (isFinished ? undefined : findSentence('question', closingClauses)) ??
    (failure && !isCompletionReported ? findSentence('offer', closingClauses) : undefined);
  if (request) return { kind: 'needs-input', sentence: request };
  if (failure) return { kind: 'unfinished', sentence: failure };
  return { kind: isFinished ? 'finished' : 'neutral' };
}

function findSpeechActs(clause: Clause): SpeechAct[] {
  if (clause.isEnglish) return findEnglishSpeechActs(clause.normalizedText);
  const { meanings } = clause;
  if (meanings.includes('QUESTION')) return ['question'];
  if (meanings.includes('NOT')) return meanings.includes('CAN') ? ['caveat'] : [];
  return meanings.includes('FINISHED') || meanings.includes('CHANGED') ? ['completion'] : [];
}
