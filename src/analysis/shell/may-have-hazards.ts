import { ENDLESS_PROGRAMS, findEndlessProgram, isServerPath } from './programs/endless.js';
import { getProgramFamily } from './programs/options.js';
import { PROMPTS } from './programs/prompts.js';
import { isSimpleWrapper, isWrapperProgram, SHELLS, unwrapCall } from './programs/wrappers.js';
import { MAX_CHARACTERS } from './syntax/limits.js';
import { getBaseName } from './syntax/paths.js';
import { splitCommands, splitWords } from './syntax/split-commands.js';
import type { Call, Word } from './syntax/steps.js';
import { ASSIGNMENT, TokenizedScript } from './syntax/tokenized-script.js';

const KEYWORDS = new Set(['if', 'then', 'elif', 'else', 'do', '!', '{', 'time']);
const FULL_PARSE_WORDS = new Set(['while', 'until', 'select', 'coproc', 'function', 'eval', 'trap', '-p', '--']);
const PROCESS_SEARCH_PROGRAMS = new Set(['pgrep', 'pkill', 'ps']);
const SPECIAL_NAMES = new Set([...KEYWORDS, ...FULL_PARSE_WORDS, ...PROCESS_SEARCH_PROGRAMS, ...SHELLS, 'for']);
const PLAIN_NAME = /^[ \t]*(?:(?:do|then|else)[ \t]+)?([\w.[-]+)(?![^ \t])/;
// Above these limits the prefilter is no longer fast, and returns true.
const MAX_WRAPPER_DEPTH = 4;
const MAX_ITEM_COUNT = 200;

/**
 * A fast prefilter on `text`. If it returns false, `checkCommand` finds no hazard and the command's lifetime is neither
 * unbounded nor endless. It may return false positives.
 */
export function mayHaveHazards(text: string): boolean {
  if (text.length > MAX_CHARACTERS) return true;
  const commands = splitCommands(text);
  if (!commands || commands.length > MAX_ITEM_COUNT) return true;
  const script = new TokenizedScript(text, commands);
  for (const command of commands) {
    const name = PLAIN_NAME.exec(command)?.[1];
    if (name !== undefined && !isRelevantProgram(name)) continue;
    const words = splitWords(command);
    if (words.length > MAX_ITEM_COUNT || mayBeHazardous(words, script, 0)) return true;
  }
  return false;
}

/** True if any check in this file applies to a command called `name`. */
function isRelevantProgram(name: string): boolean {
  const family = getProgramFamily(name);
  return (
    SPECIAL_NAMES.has(name) ||
    isWrapperProgram(family) ||
    ENDLESS_PROGRAMS.hasProgram(family) ||
    PROMPTS.hasProgram(family)
  );
}

function mayBeHazardous(words: string[], script: TokenizedScript, depth: number): boolean {
  let start = 0;
  while (start < words.length && isCommandPrefix(words[start] as string)) start++;
  if (start === words.length) return false;
  const name = words[start] as string;
  if (FULL_PARSE_WORDS.has(name) || name.includes('$') || depth > MAX_WRAPPER_DEPTH) return true;
  if (name === 'for') return words[start + 2] === 'do';
  const program = getBaseName(name);
  if (PROCESS_SEARCH_PROGRAMS.has(program) && /\b(for|wait|pidwait)\b|--pid/.test(script.text)) return true;
  if ((name !== program || SHELLS.has(program)) && script.mayWriteScript()) return true;
  if (SHELLS.has(program)) return takesScriptText(words, start);
  const args = words.slice(start + 1);
  if (mayBeHazardousCall(name, args, script, depth)) return true;
  const expanded = script.text.includes('$') && isRelevantProgram(program) ? script.expandArguments(args) : args;
  return !expanded || (expanded !== args && mayBeHazardousCall(name, expanded, script, depth));
}

function mayBeHazardousCall(name: string, args: string[], script: TokenizedScript, depth: number): boolean {
  const mayMatch = mayMatchTables(name, args);
  if (!mayMatch && !mayWrapHazard(getProgramFamily(getBaseName(name)), args, script)) return false;
  const call = createSyntheticCall(name, args, script.text);
  const inner = unwrapCall(call);
  if (inner?.isScript || inner?.detaches) return true;
  if (inner?.command.length) return mayBeHazardous(getWordValues(inner.command), script, depth + 1);
  return mayMatch && (findEndlessProgram(call) ?? PROMPTS.find(call)) !== undefined;
}

function mayMatchTables(name: string, args: string[]): boolean {
  const family = getProgramFamily(getBaseName(name));
  return isServerPath(name) || ENDLESS_PROGRAMS.mayMatch(family, args) || PROMPTS.mayMatch(family, args);
}

/** Treats every argument of a wrapper as a possible command name, which is faster than unwrapping it. */
function mayWrapHazard(family: string, args: string[], script: TokenizedScript): boolean {
  if (!isWrapperProgram(family)) return false;
  if (!isSimpleWrapper(family)) return true;
  for (let index = 0; index < args.length; index++) {
    const name = args[index] as string;
    const program = getBaseName(name);
    if (name.includes('$') || (name !== program && script.mayWriteScript())) return true;
    if (
      SPECIAL_NAMES.has(program) ||
      !isSimpleWrapper(getProgramFamily(program)) ||
      mayMatchTables(name, args.slice(index + 1))
    )
      return true;
  }
  return false;
}

const isCommandPrefix = (word: string): boolean => KEYWORDS.has(word) || (word.includes('=') && ASSIGNMENT.test(word));

const getWordValues = (words: Word[]): string[] => words.map(({ value }) => value);

const takesScriptText = (words: string[], shellIndex: number): boolean =>
  !/^[\w./]/.test(words[shellIndex + 1] ?? '') || words.some((word) => /^-\w*[cs]/.test(word));

const EMPTY_SOURCE = { text: '' };
const EMPTY_LIST: never[] = [];

const createLiteralWord = (value: string): Word => ({
  source: EMPTY_SOURCE,
  start: 0,
  end: 0,
  value,
  isKnown: true,
  segments: EMPTY_LIST,
  variableNames: EMPTY_LIST,
  formula: undefined,
  jobs: EMPTY_LIST,
  substitutions: EMPTY_LIST,
});

/** Assumes that any variable may be exported, and that none has a value that makes the program safe. */
function createSyntheticCall(name: string, args: string[], text: string): Call {
  const environment = new Map(text.includes('PORT') ? [['PORT', '']] : []);
  return {
    kind: 'call',
    source: EMPTY_SOURCE,
    start: 0,
    end: 0,
    cwd: undefined,
    redirects: EMPTY_LIST,
    program: getBaseName(name),
    name: createLiteralWord(name),
    args: args.map(createLiteralWord),
    assignments: EMPTY_LIST,
    environment,
    parent: undefined,
    children: undefined,
  };
}
