import type { Meaning } from './lexicon.js';

/** Coarse groups of meanings, so that each pair of themes has many training examples. */
const THEMES: Record<string, Meaning[]> = {
  open: ['WAIT', 'WATCH', 'RUNNING', 'LAUNCHED', 'STILL', 'LEFT', 'PART', 'SOON', 'BACKGROUND', 'WATCHER'],
  ahead: ['WILL', 'THEN', 'ONCE', 'UNTIL', 'REPORT', 'DEPENDS', 'FINISH'],
  user: ['YOU', 'PLEASE', 'QUESTION', 'ANSWER', 'PERSON', 'CAN', 'ADVICE'],
  over: ['FINISHED', 'CHANGED', 'STOPPED', 'EARLIER', 'WAITED'],
  job: ['WORK', 'CI', 'DELEGATE', 'RESULT'],
  self: ['I', 'ME'],
  thing: ['PROGRAM', 'SERVICE', 'HABIT', 'FAULT', 'WAITS'],
};
const THEME_BY_MEANING = new Map(
  Object.entries(THEMES).flatMap(([theme, meanings]) => meanings.map((meaning) => [meaning, theme])),
);

/** The themes that occur, once each and in a fixed order. */
export function getThemes(meanings: Meaning[]): string[] {
  const presentThemes = new Set(meanings.map((meaning) => THEME_BY_MEANING.get(meaning)));
  return Object.keys(THEMES).filter((theme) => presentThemes.has(theme));
}
