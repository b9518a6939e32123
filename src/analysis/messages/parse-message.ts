import { Clause } from './clause.js';
import { detectLanguage } from './languages.js';
import { normalizeSentence } from './normalize.js';
import { splitSentences } from './sentences.js';

/** A message split into analyzed clauses. Only a `long` message is assumed to mention work incidentally. */
export type ParsedMessage = { clauses: Clause[]; size: 'tiny' | 'terse' | 'long' };

/** The maximum length of each size class, excluding code and quotations. */
const MAX_LETTER_COUNT = { tiny: 120, terse: 320 };
/** One Chinese, Japanese or Korean character counts as three letters. */
const DENSE_SCRIPT = /[ぁ-힣]/g;

export function parseMessage(markdown: string): ParsedMessage {
  const parts = splitSentences(markdown).flatMap((sentence) =>
    normalizeSentence(sentence.text)
      .split(/; |；/)
      .filter((normalized) => /[a-z\dа-яぁ-힣]/.test(normalized))
      .map((normalized) => ({ normalized, sentence })),
  );
  const prose = parts.map(({ normalized }) => normalized).join(' ');
  const messageLanguage = detectLanguage(prose);
  return {
    clauses: parts.map(
      ({ normalized, sentence }) => new Clause(normalized, detectLanguage(normalized, messageLanguage), sentence),
    ),
    size: classifySize(prose),
  };
}

function classifySize(prose: string): ParsedMessage['size'] {
  const letterCount = prose.length + 2 * (prose.match(DENSE_SCRIPT)?.length ?? 0);
  if (letterCount <= MAX_LETTER_COUNT.tiny) return 'tiny';
  return letterCount <= MAX_LETTER_COUNT.terse ? 'terse' : 'long';
}
