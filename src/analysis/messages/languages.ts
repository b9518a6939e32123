import { Dictionary } from './dictionary.js';
import type { Lexicon } from './lexicon.js';
import { chinese } from './lexicons/chinese.js';
import { english } from './lexicons/english.js';
import { french } from './lexicons/french.js';
import { german } from './lexicons/german.js';
import { italian } from './lexicons/italian.js';
import { japanese } from './lexicons/japanese.js';
import { korean } from './lexicons/korean.js';
import { portuguese } from './lexicons/portuguese.js';
import { russian } from './lexicons/russian.js';
import { spanish } from './lexicons/spanish.js';

const LANGUAGES_BY_SCRIPT: [RegExp, Lexicon][] = [
  [/[ぁ-ヿ]/, japanese],
  [/[가-힣]/, korean],
  [/[一-鿿]/, chinese],
  [/[а-я]/, russian],
];
const LATIN_LANGUAGES = [english, spanish, portuguese, german, french, italian];

const COMMON_WORDS = LATIN_LANGUAGES.map(({ common = '' }) => new Set(common.split(/\s+/)));

/** Another language needs two more common words in a clause than the message's language to be selected. */
const MESSAGE_LANGUAGE_BONUS = 1.5;

/** `text` must be normalized. Pass `messageLanguage` if `text` is one clause of a message. */
export function detectLanguage(text: string, messageLanguage?: Lexicon): Lexicon {
  const byScript = LANGUAGES_BY_SCRIPT.find(([script]) => script.test(text))?.[1];
  // A short Japanese clause can be all Chinese characters.
  if (byScript) return byScript === chinese && messageLanguage === japanese ? japanese : byScript;
  const words = text.match(/[a-z]+'?/g) ?? [];
  const scores = COMMON_WORDS.map(
    (common, index) =>
      words.filter(common.has, common).length +
      (LATIN_LANGUAGES[index] === messageLanguage ? MESSAGE_LANGUAGE_BONUS : 0),
  );
  return LATIN_LANGUAGES[scores.indexOf(Math.max(...scores))] ?? english;
}

const dictionaryCache = new Map<Lexicon, Dictionary[]>();

/** The dictionary of `language`, built lazily, followed by the English one: agents mix English into any language. */
export function getDictionaries(language: Lexicon): Dictionary[] {
  return dictionaryCache.getOrInsertComputed(language, () => [
    new Dictionary(language),
    ...(language === english ? [] : getDictionaries(english)),
  ]);
}
