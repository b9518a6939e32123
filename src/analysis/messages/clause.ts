import type { ClauseContext, Evidence } from './english/evidence.js';
import { DESCRIPTIVE_HEADING, findContexts, findEnglishEvidence } from './english/rules.js';
import { getDictionaries } from './languages.js';
import type { Lexicon, Meaning, Term } from './lexicon.js';
import { english } from './lexicons/english.js';
import { resolveMeanings } from './negation.js';
import { findNonEnglishEvidence } from './non-english-evidence.js';
import { normalizeSentence } from './normalize.js';
import type { Sentence } from './sentences.js';
import { tokenizeClause } from './terms.js';
import { getThemes } from './themes.js';

/** One clause and its analysis. Most members are lazy, since most clauses of a long message are never scored. */
export class Clause {
  #evidence?: Evidence[];
  #terms?: Term[];
  #meanings?: Meaning[];
  #themes?: string[];
  #contexts?: ClauseContext[];

  constructor(
    readonly normalizedText: string,
    private readonly language: Lexicon,
    readonly sentence: Sentence,
  ) {}

  get evidence(): Evidence[] {
    this.#evidence ??= this.isEnglish
      ? findEnglishEvidence(this.normalizedText)
      : findNonEnglishEvidence(this.meanings);
    return this.#evidence;
  }

  get isEnglish(): boolean {
    return this.language === english;
  }

  /**
   * Set inside a list or table with a heading. `describes` if the heading shows that it describes a program or
   * addresses the user.
   */
  get listKind(): 'describes' | 'other' | undefined {
    const { listHeading } = this.sentence;
    if (listHeading === undefined) return undefined;
    return DESCRIPTIVE_HEADING.test(normalizeSentence(listHeading)) ? 'describes' : 'other';
  }

  get terms(): Term[] {
    this.#terms ??= tokenizeClause(this.normalizedText, getDictionaries(this.language));
    return this.#terms;
  }

  get meanings(): Meaning[] {
    this.#meanings ??= resolveMeanings(this.terms);
    return this.#meanings;
  }

  get themes(): string[] {
    this.#themes ??= getThemes(this.meanings);
    return this.#themes;
  }

  get contexts(): ClauseContext[] {
    this.#contexts ??= findContexts(this.normalizedText);
    return this.#contexts;
  }
}
