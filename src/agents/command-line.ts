import { basename } from 'node:path';

/** Programs that run the rest of their command line on this machine, with our stdio. */
const LAUNCHERS = new Set(
  `env npx pnpx bunx npm pnpm yarn bun node nodejs tsx timeout gtimeout nice ionice chrt taskset nohup setsid stdbuf
   time command exec sudo doas caffeinate xvfb-run mise asdf volta direnv dotenv dotenvx doppler op cross-env`.split(
    /\s+/,
  ),
);

export const isLauncher = (word: string): boolean => LAUNCHERS.has(basename(word));

/** A launcher's own arguments: options, assignments, durations and subcommands that mean "run". */
const LAUNCHER_WORD = /^(?:-|\w+=|\d[\d.,-]*[smhd]?$|\.$|(?:exec|dlx|x|run)$)/;

/** Launchers' options whose next word is a value, which may look like any program. */
const LAUNCHER_VALUE_OPTIONS: Record<string, readonly string[] | undefined> = {
  env: ['-u', '--unset', '-C', '--chdir'],
  npx: ['-p', '--package', '--cache', '--registry', '--prefix'],
  npm: ['-p', '--package', '--cache', '--registry', '--prefix'],
  pnpm: ['--package', '-C', '--dir', '--filter'],
  yarn: ['-p', '--package', '--cwd'],
  bunx: ['-p', '--package'],
  node: ['-r', '--require', '--import', '--env-file'],
  timeout: ['-s', '--signal'],
  gtimeout: ['-s', '--signal'],
  stdbuf: ['-i', '-o', '-e'],
  time: ['-f', '--format', '-o', '--output'],
  sudo: ['-u', '--user', '-g', '--group', '-D', '--chdir'],
  doas: ['-u'],
  dotenv: ['-e'],
  dotenvx: ['-f'],
};

/**
 * The index of the word that starts a program: the first one, or the one behind launchers such as `env` and `npx`.
 * A mere argument, as in `echo claude` or `ssh host claude`, does not count.
 */
export function findProgramIndex(argv: readonly string[], isProgram: (word: string) => boolean): number | undefined {
  let launcher: string | undefined;
  for (let index = 0; index < argv.length; index++) {
    const word = argv[index] as string;
    if (launcher !== undefined && LAUNCHER_WORD.test(word)) {
      if (LAUNCHER_VALUE_OPTIONS[launcher]?.includes(word)) index++;
    } else if (isProgram(word)) return index;
    else if (isLauncher(word)) launcher = basename(word);
    else return undefined;
  }
  return undefined;
}

/** Matches a program by its name (`codex`, `/opt/codex-0.177.4`, `bin/codex.js`) or its npm package (`@openai/codex@1`). */
export function createProgramMatcher(name: string, packageName: string): (word: string) => boolean {
  const filePattern = new RegExp(`^${name}(?:[-@]v?\\d[\\w.-]*|@[a-z]+|\\.(?:[cm]?js|exe|cmd))?$`);
  return (word) =>
    filePattern.test(basename(word)) ||
    word === packageName ||
    word.startsWith(`${packageName}@`) ||
    word.includes(`node_modules/${packageName}/`);
}

/** A word that starts with a dash and is no option: a negative number, or text such as `- be brief`. */
const DASHED_VALUE = /^-(?:\d|[^=\s]*\s)/;

export type Argument =
  /** `name` includes its dashes; `words` are the original arguments, for rebuilding the command line. */
  | { kind: 'option'; name: string; values: string[]; words: string[]; isUnknown?: boolean }
  | { kind: 'positional'; words: [string] };

export const splitNames = (list: string): string[] => list.trim().split(/\s+/);

/** What each option takes. An unknown one keeps every word up to the next option, as any of them may be its value. */
export interface OptionTable {
  /** Take the next word. */
  valued: readonly string[];
  /** Take the next word unless it is an option. */
  optional?: readonly string[];
  /** Take every word up to the next option. */
  variadic?: readonly string[];
  /** Take nothing. Without this list, every option that is in no other list is a flag. */
  flags?: readonly string[];
  /** A flag takes a following `true` or `false`, as in yargs. */
  flagsTakeBooleans?: boolean;
  /** Subcommands. In the place of the first positional, they are not the value of an unknown option. */
  commands?: readonly string[];
}

/** Groups a program's arguments. `--` itself is left out, and every word after it is positional. */
export function splitArguments(original: readonly string[], table: OptionTable): Argument[] {
  const args = [...original];
  const result: Argument[] = [];
  let optionsEnded = false;
  let commands = table.commands ?? [];
  for (let index = 0; index < args.length; index++) {
    const word = args[index] as string;
    if (optionsEnded || !isOption(word)) {
      result.push({ kind: 'positional', words: [word] });
      commands = [];
    } else if (word === '--') optionsEnded = true;
    else {
      // A cluster of short options, as in `-yp PROMPT`.
      if (/^-\w\w/.test(word) && table.flags?.includes(word.slice(0, 2))) {
        args.splice(index, 1, word.slice(0, 2), `-${word.slice(2)}`);
      }
      const option =
        parseAttachedValue(args[index] as string, table) ?? parseFollowingValues(args, index, table, commands);
      result.push(option);
      index += option.words.length - 1;
    }
  }
  return result;
}

export interface ParsedCommand {
  /** The words up to and including the program. */
  prefix: string[];
  args: Argument[];
}

/** Returns `undefined` if `argv` does not start a program that `isProgram` accepts. */
export function splitCommand(
  argv: readonly string[],
  isProgram: (word: string) => boolean,
  table: OptionTable,
): ParsedCommand | undefined {
  const index = findProgramIndex(argv, isProgram);
  if (index === undefined) return undefined;
  return { prefix: argv.slice(0, index + 1), args: splitArguments(argv.slice(index + 1), table) };
}

/** The last use of an option under any of its names. */
export function findOption(args: readonly Argument[], ...names: string[]): { values: string[] } | undefined {
  return args.filter((argument) => argument.kind === 'option').findLast(({ name }) => names.includes(name));
}

/** The words of every option but the named ones. Positionals are dropped. */
export function getOptionsExcept(args: readonly Argument[], ...names: string[]): string[] {
  return args.flatMap((argument) =>
    argument.kind === 'option' && !names.includes(argument.name) ? argument.words : [],
  );
}

export const getPositionals = (args: readonly Argument[]): string[] =>
  args.flatMap(({ kind, words }) => (kind === 'positional' ? words : []));

const isOption = (word: string): boolean => word.startsWith('-') && word !== '-';

/** `--name=value`, `-n=value` and `-nvalue`. */
function parseAttachedValue(word: string, { valued, optional = [], variadic = [] }: OptionTable): Argument | undefined {
  const [, name, value] = /^(--[^=]+|-[^-])=(.*)$/s.exec(word) ?? [];
  if (name !== undefined) return { kind: 'option', name, values: [value as string], words: [word] };
  const shortName = word.slice(0, 2);
  if (word.length === 2 || ![valued, optional, variadic].some((names) => names.includes(shortName))) return undefined;
  return { kind: 'option', name: shortName, values: [word.slice(2)], words: [word] };
}

function parseFollowingValues(
  args: readonly string[],
  index: number,
  table: OptionTable,
  commands: readonly string[],
): Argument {
  const name = args[index] as string;
  const isUnknown =
    table.flags !== undefined &&
    ![table.valued, table.optional, table.variadic, table.flags].some((names) => names?.includes(name));
  const isValue = (word: string, position: number): boolean => {
    if (isUnknown) return isOption(word) ? DASHED_VALUE.test(word) : !commands.includes(word);
    if (table.variadic?.includes(name)) return !isOption(word);
    if (position > 0) return false;
    if (table.optional?.includes(name)) return !isOption(word);
    return table.valued.includes(name) || (table.flagsTakeBooleans === true && /^(?:true|false)$/.test(word));
  };
  let end = index + 1;
  while (end < args.length && isValue(args[end] as string, end - index - 1)) end++;
  return { kind: 'option', name, values: args.slice(index + 1, end), words: args.slice(index, end), isUnknown };
}
