import type { Lexicon, Meaning, Term } from './lexicon.js';

export type DictionaryEntry = Term & { isStem: boolean; isClauseInitial: boolean };

/** A lexicon indexed by word prefix. Entries are parsed lazily, since a message needs only a fraction of them. */
export class Dictionary {
  readonly suffixes: DictionaryEntry[];
  /** Each entry follows a space, and each meaning's entries are followed by `:MEANING;`. */
  readonly #text: string;
  readonly #entriesByPrefix = new Map<string, DictionaryEntry[]>();

  constructor({ common: _, ...lexicon }: Lexicon) {
    const lines = Object.entries(lexicon).map(([meaning, entries]) => ` ${entries} :${meaning};`);
    this.#text = lines.join('').replaceAll('\n', ' ');
    this.suffixes = this.#parseEntries(this.#findOffsets(' *'));
  }

  /** The entries that share the prefix of `word`. */
  getEntries(word: string): DictionaryEntry[] {
    return this.#entriesByPrefix.getOrInsertComputed(word.slice(0, word < 'ぁ' ? 2 : 1), (prefix) => {
      const offsets = /^[ :]/.test(prefix)
        ? []
        : [...this.#findOffsets(` ${prefix}`), ...this.#findOffsets(` ^${prefix}`)];
      return this.#parseEntries(offsets.sort((a, b) => a - b));
    });
  }

  #findOffsets(searchText: string): number[] {
    const offsets: number[] = [];
    for (let offset = this.#text.indexOf(searchText); offset >= 0; offset = this.#text.indexOf(searchText, offset + 1))
      offsets.push(offset + 1);
    return offsets;
  }

  #parseEntries(offsets: number[]): DictionaryEntry[] {
    const text = this.#text;
    const entries = new Map<string, DictionaryEntry>();
    for (const offset of offsets) {
      const rawEntry = text.slice(offset, text.indexOf(' ', offset));
      const meaning = text.slice(text.indexOf(':', offset) + 1, text.indexOf(';', offset)) as Meaning;
      if (!entries.get(rawEntry)?.meanings.push(meaning)) entries.set(rawEntry, toEntry(rawEntry, meaning));
    }
    return [...entries.values()];
  }
}

const toEntry = (rawEntry: string, meaning: Meaning): DictionaryEntry => ({
  text: rawEntry.replace(/[*^]/g, '').replaceAll('+', ' '),
  meanings: [meaning],
  isStem: rawEntry.endsWith('*'),
  isClauseInitial: rawEntry.startsWith('^'),
});
