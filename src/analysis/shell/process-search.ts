import { getOperands, getOptionValues, hasOption } from './programs/options.js';
import { getPipeReaders } from './streams.js';
import { type Call, collectCalls, type Word } from './syntax/steps.js';

/** A search of all command lines: `pgrep -f PATTERN`, or `ps aux | grep PATTERN`. */
export interface ProcessSearch {
  call: Call;
  pattern: Word;
  /** `pattern` in JavaScript regex syntax, if its value is known and has an equivalent. */
  source: string | undefined;
  ignoreCase: boolean;
  /** The patterns of downstream `grep -v` calls. */
  exclusions: Word[];
  /** True if options or further filters exclude some matches. */
  isFiltered: boolean;
}

const GREP_PROGRAM = /^(e?grep|fgrep|rg)$/;

export function parseProcessSearch(call: Call): ProcessSearch | undefined {
  const isPgrep = call.program === 'pgrep' || (call.program === 'pkill' && hasOption(call, '-0'));
  if (isPgrep ? !hasOption(call, '-f --full') : call.program !== 'ps' || !listsCommandLines(call)) return undefined;
  const readers = getPipeReaders(call).flatMap((reader) => collectCalls(reader));
  const greps = readers.filter((reader) => GREP_PROGRAM.test(reader.program));
  const [search, ...additionalFilters] = [
    ...(isPgrep ? [call] : []),
    ...greps.filter((grep) => !hasOption(grep, '-v')),
  ];
  const pattern = search && getSearchPattern(search);
  if (!search || !pattern) return undefined;
  return {
    call,
    pattern,
    // The home directory is `~` in `pattern.value`, but expanded in a process's command line.
    source: pattern.isKnown && !pattern.value.startsWith('~') ? toJavaScriptRegex(pattern.value, search) : undefined,
    ignoreCase: hasOption(search, '-i --ignore-case'),
    exclusions: greps.filter((grep) => hasOption(grep, '-v')).flatMap((grep) => getSearchPattern(grep) ?? []),
    isFiltered: additionalFilters.length > 0 || (isPgrep && hasOption(call, '-x --exact -A --ignore-ancestors -P -v')),
  };
}

const getSearchPattern = (call: Call): Word | undefined =>
  getOptionValues(call, '-e --regexp')[0] ?? getOperands(call)[0];

function listsCommandLines(ps: Call): boolean {
  if (hasOption(ps, '-p --pid -C --ppid')) return false;
  const text = ps.args.map(({ value }) => value).join(' ');
  if (/\b(args|cmd|command)\b/.test(text)) return true;
  return (
    !/\bcomm\b/.test(text) &&
    (hasOption(ps, '-f -F -x') || getOperands(ps).some(({ value }) => /^[a-z]+$/.test(value) && !value.includes('c')))
  );
}

function toJavaScriptRegex(pattern: string, search: Call): string | undefined {
  if (search.program === 'fgrep' || (search.program === 'grep' && hasOption(search, '-F')))
    return pattern.replace(/[^\w\s]/g, '\\$&');
  if (/\[[:=.]|\\[<>]/.test(pattern)) return undefined;
  const isBasic = search.program === 'grep' && !hasOption(search, '-E -P');
  // In a basic expression these characters are special only after a backslash.
  const source = isBasic
    ? pattern.replace(/\\.|[|+?(){}]/g, (text) =>
        text.length === 1 ? `\\${text}` : /[|+?(){}]/.test(text) ? text.slice(1) : text,
      )
    : pattern;
  try {
    return new RegExp(source) && source;
  } catch {
    return undefined;
  }
}
