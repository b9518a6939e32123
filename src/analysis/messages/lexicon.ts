/**
 * A language's words, grouped by meaning. Meanings are features alongside the words, so that the model generalizes
 * across words and languages.
 *
 * Entries are normalized (see `normalizeSentence`) and space-separated. `+` joins the words of a phrase; `*` matches
 * any suffix or, first in an entry, any stem; `^` is the start of the clause. A word may have several meanings:
 * "espero" is `I` and `WAIT`.
 */
export type Lexicon = Partial<Record<Meaning, string>> & {
  /** Frequent words, which distinguish the language from others in the same script. */
  common?: string;
};

export type Meaning =
  // Subjects
  | 'I'
  | 'ME'
  | 'YOU'
  | 'PERSON'
  | 'DELEGATE'
  | 'PROGRAM'
  | 'SERVICE'
  | 'THEY'
  // Tense and mood
  | 'WILL'
  | 'BE'
  | 'HAVE'
  | 'PAST'
  | 'ONGOING'
  | 'CAN'
  | 'ADVICE'
  | 'PLEASE'
  | 'QUESTION'
  | 'NEED'
  | 'NOT'
  | 'NOTHING'
  // Verbs: `FINISH` is a future completion, `STEP` an agent's next action, `CHANGED` a past action
  | 'WAIT'
  | 'WAITS'
  | 'WAITED'
  | 'WATCH'
  | 'RUNNING'
  | 'LAUNCHED'
  | 'FINISH'
  | 'FINISHED'
  | 'ARRIVED'
  | 'STOPPED'
  | 'NOTIFY'
  | 'REPORT'
  | 'STEP'
  | 'CHANGED'
  | 'DEPENDS'
  | 'SAID'
  | 'FAULT'
  | 'FINE'
  // Time
  | 'STILL'
  | 'NOW'
  | 'ONCE'
  | 'UNTIL'
  | 'WHILE'
  | 'BEFORE'
  | 'IF'
  | 'THEN'
  | 'SOON'
  | 'DURATION'
  | 'HABIT'
  | 'EARLIER'
  | 'BECAUSE'
  // Nouns: an `ANSWER` comes from a person; a `CHORE` is completed by working, not by waiting
  | 'WORK'
  | 'CI'
  | 'RESULT'
  | 'WATCHER'
  | 'BACKGROUND'
  | 'ANSWER'
  | 'CHORE'
  | 'NUMBER'
  | 'PART'
  | 'LEFT'
  | 'OTHER'
  | 'ALL';

/** A word or phrase of a clause. */
export type Term = { text: string; meanings: Meaning[] };
