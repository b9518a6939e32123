import { regexGroup } from './pattern.js';
import { QUOTED_SPAN } from './sentences.js';

const SERVER_COMMAND = /\b(?:dev|serve|server|start|watch|up|runserver|uvicorn|vite|tail)\b|localhost|:\d{4}/;
/** Words that are cited without quotation marks: after "its last line was:", or in italics inside a sentence. */
const UNQUOTED_CITATION =
  new RegExp(regexGroup`: (?<=\b(?:(?:message|line|text|label|words) (?:was|were|is|is now)|says|said|reads|prints): )[^;—]+|
  [ ](?<=[\w:] )\*[A-Z][^*]{8,200}\*`);
const CONTRACTIONS: Record<string, string> = {
  "won't": 'will not',
  "can't": 'can not',
  cannot: 'can not',
  "n't": ' not',
  "'ll": ' will',
  "'m": ' am',
  "'re": ' are',
  "'ve": ' have',
  "'d": ' would',
  "'s": ' is',
};
const CONTRACTION = new RegExp(
  regexGroup`won't|can't|cannot|n't\b|'(?:ll|m|re|ve|d)\b|'s(?<=\b(?:it|that|there|here|what|everything|nothing)'s)\b|
    's(?= (?:still|running|going|at|underway|done|on)\b)`,
  'g',
);

/**
 * Converts `sentence` to the form that patterns match: lower case, no Markdown, no accents on Latin letters, English
 * contractions expanded, every dash ` - `. Quoted spans become `_code_`, `_server_` or `_quote_`.
 */
export function normalizeSentence(sentence: string): string {
  const normalized = sentence
    .replace(QUOTED_SPAN, getPlaceholder)
    .replace(UNQUOTED_CITATION, ' _quote_')
    .toLowerCase()
    .replace(/^[⏳⌛] ?(?=[\w ]{1,30}$)|[⏳⌛](?=\W*$)/, 'pending: ')
    .replace(/[à-ÿ]/g, (letter) => letter.normalize('NFD').charAt(0))
    .replaceAll('ё', 'е')
    .replaceAll('’', "'")
    .replace(CONTRACTION, (contraction) => CONTRACTIONS[contraction] ?? contraction)
    .replace(/\]\([^()]*\)|[*[\]]|^_(?!code_|quote_|server_)|(?<=[.…])_$/g, '')
    .replace(/[—–→|·]|--/g, ' - ')
    .replace(/[\s\u2190-\u2bff\ud800-\udfff]+|\ufe0f/g, ' ')
    .replace(/^[ #(….-]+| {2,}/g, (_, offset) => (offset === 0 ? '' : ' '))
    .trimEnd();
  // V8 compiles a regex separately for one-byte and two-byte strings. One dash makes a message two-byte, so re-encode
  // ASCII.
  return /[^ -~]/.test(normalized) ? normalized : Buffer.from(normalized, 'latin1').toString('latin1');
}

function getPlaceholder(quotedSpan: string): string {
  if (!quotedSpan.startsWith('`')) return '_quote_';
  return SERVER_COMMAND.test(quotedSpan) && !quotedSpan.startsWith('`gh ') ? '_server_' : '_code_';
}
