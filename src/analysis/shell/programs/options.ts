import type { Word } from '../syntax/steps.js';
import { VALUED_OPTIONS } from './valued-options.js';

/** A program and its arguments. For a wrapper, `args` excludes the wrapped command. */
export interface Invocation {
  program: string;
  args: Word[];
}

interface ParsedArguments {
  /** `-la` is stored as `-l`, `-a` and `-la`. */
  options: Map<string, Word[]>;
  operands: Word[];
}

/** Options that take an optional Boolean, as in `tsc --watch false`. */
const BOOLEAN_OPTION = /^(-w|--(watch(All)?|follow|serve|ui|hot))$/;

// Single-entry cache: queries about one call are consecutive.
let lastParse: { call: Invocation; parsed: ParsedArguments } | undefined;

const listCache = new Map<string, string[]>();

/** Splits the space-separated `text`. Cached. */
export const parseList = (text: string): string[] => listCache.getOrInsertComputed(text, splitOnSpaces);

const splitOnSpaces = (text: string): string[] => text.split(' ');

export const getOperands = (call: Invocation): Word[] => getParsedArguments(call).operands;

/** `names` is space-separated. `--watch=false` does not match `--watch`, but matches its full spelling. */
export function hasOption(call: Invocation, names: string): boolean {
  const { options } = getParsedArguments(call);
  return options.size > 0 && parseList(names).some((name) => options.has(name));
}

export function getOptionValues(call: Invocation, names: string): Word[] {
  const { options } = getParsedArguments(call);
  return parseList(names).flatMap((name) => options.get(name) ?? []);
}

/** The table key for `program`: `python3.12` is `python`; `vite.js` and `vite@5` are `vite`. */
export const getProgramFamily = (program: string): string =>
  program.length > 60
    ? ''
    : !/[\d.@]/.test(program)
      ? program
      : program.replace(/^(python|pip|php|ruby|perl|lua|ipython|pypy)[\d.]+$|(?<=.)@.*$|\.(exe|cmd|m?js)$/, '$1');

/** An option name is literal text, so only the first segment changes. */
const removePrefix = (segments: Word['segments'], length: number): Word['segments'] =>
  segments.map((segment, index) =>
    index > 0
      ? segment
      : {
          ...segment,
          start: segment.start + length,
          text: segment.text.slice(length),
          value: segment.value.slice(length),
        },
  );

function getParsedArguments(call: Invocation): ParsedArguments {
  if (lastParse?.call !== call) lastParse = { call, parsed: parseArguments(call) };
  return lastParse.parsed;
}

function parseArguments({ program, args }: Invocation): ParsedArguments {
  const valuedOptions = VALUED_OPTIONS.get(getProgramFamily(program));
  const options = new Map<string, Word[]>();
  const operands: Word[] = [];
  const addOption = (name: string, value?: Word): void => {
    const values = options.getOrInsert(name, []);
    if (value) values.push(value);
  };
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as Word;
    const text = word.value;
    const sliceWord = (start: number): Word => ({
      ...word,
      value: text.slice(start),
      segments: removePrefix(word.segments, start),
    });
    const equalsIndex = text.indexOf('=');
    if (!/^-./.test(text)) {
      // `git -C DIR commit` is not `git commit -C COMMIT`.
      if (program === 'git' && operands.length === 0) options.clear();
      operands.push(word);
    } else if (text === '--') addOption(text);
    else if (valuedOptions?.has(text)) addOption(text, args[++index]);
    else if (BOOLEAN_OPTION.test(text) && args[index + 1]?.value === 'false')
      addOption(`${text}=${args[++index]?.value}`);
    else if (text.startsWith('--') || /^-[\w.-]+=/.test(text)) {
      addOption(text);
      if (
        equalsIndex > 0 &&
        !(text.endsWith('=false') || (BOOLEAN_OPTION.test(text.slice(0, equalsIndex)) && text.endsWith('=0')))
      )
        addOption(text.slice(0, equalsIndex), sliceWord(equalsIndex + 1));
      if (!text.startsWith('--') && valuedOptions?.has(text.slice(0, 2))) addOption(text.slice(0, 2), sliceWord(2));
    } else {
      addOption(text);
      for (let charIndex = 1; /[A-Za-z\d]/.test(text.charAt(charIndex)) && charIndex < 12; charIndex++) {
        const name = `-${text[charIndex]}`;
        addOption(
          name,
          valuedOptions?.has(name)
            ? charIndex + 1 < text.length
              ? sliceWord(charIndex + 1)
              : args[++index]
            : undefined,
        );
        if (valuedOptions?.has(name)) break;
      }
    }
  }
  return { options, operands };
}
