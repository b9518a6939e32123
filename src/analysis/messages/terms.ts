import type { Dictionary, DictionaryEntry } from './dictionary.js';
import { flatMapFast } from './flat-map.js';
import type { Meaning, Term } from './lexicon.js';

/** A word of a space-delimited script, a number, punctuation, or one Chinese, Japanese or Korean character. */
const TOKEN = /[a-zßа-я_]+(?:'|\d\w*)?|\d+(?:[.,]\d+)*(?: ?%|(?:\/| of )\d+)?|[?？%/:,，、(]| - |[ぁ-힣]/g;
const LETTER = /[a-zßа-я_\d]/;

/** Splits the normalized `clause` into terms, taking the longest entry from the first dictionary that has one. */
export function tokenizeClause(clause: string, dictionaries: Dictionary[]): Term[] {
  const terms: Term[] = [];
  const suffixes = flatMapFast(dictionaries, (item) => item.suffixes);
  let end = 0;
  for (const { 0: word, index: offset } of clause.matchAll(TOKEN)) {
    if (offset < end) continue;
    let entry: DictionaryEntry | undefined;
    for (const dictionary of dictionaries) entry ??= findLongestEntry(clause, offset, dictionary.getEntries(word));
    end = offset + (entry?.text.length ?? 0);
    if (entry) terms.push({ text: entry.text.length > word.length ? entry.text : word, meanings: entry.meanings });
    else if (word === '?' || word === '？') terms.push({ text: '?', meanings: ['QUESTION'] });
    else if (/^\d/.test(word)) terms.push({ text: '0', meanings: [classifyNumber(word)] });
    else terms.push({ text: word, meanings: suffixes.find((item) => hasSuffix(word, item))?.meanings ?? [] });
  }
  return terms;
}

/** "3 of 5" and "60%" are a `PART`; "5/5" is `ALL`. */
function classifyNumber(number: string): Meaning {
  const [numerator, denominator] = number
    .replace('%', '/100')
    .split(/\/| of /)
    .map(Number);
  if (numerator === undefined || denominator === undefined) return 'NUMBER';
  return numerator < denominator ? 'PART' : 'ALL';
}

function findLongestEntry(clause: string, offset: number, entries: DictionaryEntry[]): DictionaryEntry | undefined {
  let longest: DictionaryEntry | undefined;
  for (const entry of entries) {
    const { text, isStem, isClauseInitial } = entry;
    if (isClauseInitial && offset > 0) continue;
    if (text.length <= (longest?.text.length ?? 0) || !clause.startsWith(text, offset)) continue;
    if (isStem || !LETTER.test(text.at(-1) ?? '') || !LETTER.test(clause.charAt(offset + text.length))) longest = entry;
  }
  return longest;
}

function hasSuffix(word: string, { text }: DictionaryEntry): boolean {
  return word.length > text.length + 2 && word.endsWith(text);
}
