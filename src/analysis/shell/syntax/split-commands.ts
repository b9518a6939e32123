// A tokenizer for a simple subset of Bash, many times faster than a full parse. It uses regular expressions, which need
// no JIT warm-up, and splits a command into words only on demand.

const VARIABLE = String.raw`\$(?:\{[^'"\\$\x60(){}]*\}|(?![{[('"]))`;
const QUOTED_TEXT = String.raw`[^"\\$\x60]*(?:(?:\\.|${VARIABLE}|\$(?=['"]))[^"\\$\x60]*)*`;
const IN_QUOTES = new RegExp(QUOTED_TEXT, 'sy');
const UNQUOTED = new RegExp(
  String.raw`(?:[^'"\\$\x60;&|()<>#\n-\r]+|'[^']*'|"${QUOTED_TEXT}"|\\[^\n]#*|${VARIABLE}|&>|[<>]&|>\||<<<|>(?!\()|<(?![<(]))*`,
  'sy',
);
const HEREDOC = /<<-? *(?:'([^'\n]+)'|"([^"\\\n]+)"|(\\?)([\w-]+))(?![^\s;&|)<>])/y;
const MAX_DEPTH = 8;

interface Heredoc {
  delimiter: string;
  isQuoted: boolean;
}

/** The text of each simple command in `text`, or `undefined` if `text` requires a full parse. */
export function splitCommands(text: string): string[] | undefined {
  const commands: string[] = [];
  return readList(text, 0, 0, commands) < 0 ? undefined : commands;
}

/** Reads to the end of `text` or, if `depth` > 0, past the closing parenthesis. Returns that position, or -1. */
function readList(text: string, start: number, depth: number, commands: string[]): number {
  const heredocs: Heredoc[] = [];
  let command = '';
  let inQuotes = false;
  let hasCase = false;
  for (let index = start; index >= 0;) {
    const pattern = inQuotes ? IN_QUOTES : UNQUOTED;
    pattern.lastIndex = index;
    pattern.test(text);
    command += text.slice(index, pattern.lastIndex);
    index = pattern.lastIndex;
    const char = text.charAt(index);
    const next = text.charAt(index + 1);
    if (char === '"') {
      inQuotes = !inQuotes;
      command += text[index++];
    } else if (next === '(' && (char === '$' || char === '<' || char === '>')) {
      const end = readParentheses(text, index + 2, depth, commands);
      command += quoteSubstitution(text.slice(index, end), inQuotes);
      index = end;
    } else if (inQuotes) return -1;
    else if (char === '' || char === ';' || char === '|' || char === '\n' || char === ')' || char + next === '&&') {
      if (command !== '') commands.push(command);
      hasCase ||= depth > 0 && /\bcase\b/.test(command);
      command = '';
      if (char === '') return depth === 0 ? index : -1;
      // At depth 0, `)` ends a `case` pattern. Inside parentheses that contain `case`, it is ambiguous.
      if (char === ')' && depth > 0) return heredocs.length === 0 && !hasCase ? index + 1 : -1;
      index += next === '&' && (char === '&' || char === '|') ? 2 : 1;
      if (char === '\n') for (const heredoc of heredocs.splice(0)) index = skipHeredoc(text, index, heredoc);
    } else if (char === '#') {
      if (/^$|[ \t<>]$/.test(command.slice(-1))) index = findLineEnd(text, index);
      else command += text[index++];
    } else if (char === '<') {
      index = readHeredoc(text, index, heredocs);
      command += '<_ ';
    } else if (char === '\\' && next === '\n') index += 2;
    // After a word, `(` opens a function, an array or a pattern.
    else index = char === '(' && command.trim() === '' ? readParentheses(text, index + 1, depth, commands) : -1;
  }
  return -1;
}

/** `((` is arithmetic. */
const readParentheses = (text: string, start: number, depth: number, commands: string[]): number =>
  depth < MAX_DEPTH && text[start] !== '(' ? readList(text, start, depth + 1, commands) : -1;

/** Keeps `substitution` inside its word as literal text. */
function quoteSubstitution(substitution: string, inQuotes: boolean): string {
  const quoted = `'${substitution.replaceAll("'", '"')}'`;
  return inQuotes ? `"${quoted}"` : quoted;
}

function readHeredoc(text: string, index: number, heredocs: Heredoc[]): number {
  HEREDOC.lastIndex = index;
  const match = HEREDOC.exec(text);
  if (!match) return -1;
  heredocs.push({ delimiter: (match[1] ?? match[2] ?? match[4]) as string, isQuoted: match[3] !== '' });
  return HEREDOC.lastIndex;
}

function skipHeredoc(text: string, start: number, { delimiter, isQuoted }: Heredoc): number {
  if (start < 0) return -1;
  for (
    let index = text.indexOf(delimiter, start);
    index >= 0;
    index = text.indexOf(delimiter, findLineEnd(text, index))
  ) {
    const indent = text.slice(text.lastIndexOf('\n', index) + 1, index);
    if (indent.trim() !== '') continue;
    const end = findLineEnd(text, index);
    const isPlain = isQuoted || !/\$\(|`|\\\n/.test(text.slice(start, index));
    return isPlain && indent === '' && end === index + delimiter.length ? Math.min(end + 1, text.length) : -1;
  }
  return -1;
}

function findLineEnd(text: string, index: number): number {
  const end = text.indexOf('\n', index);
  return end < 0 ? text.length : end;
}

const REDIRECT = /^(?:\d*|\{\w+\})[<>&]/;
const WORD =
  /(?:(?:\d*|\{\w+\})(?:&>>?|<<<|[<>]&|>[>|]?|<>?)[ \t]*)?(?:[^ \t'"\\$<>&]+|'[^']*'|"[^"\\]*(?:\\.[^"\\]*)*"|\\.|\$(?:\{[^}]*\})?)+/gs;
const QUOTING = /'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)/gs;

/** The words of a command from `splitCommands`, unquoted and without redirects. */
export function splitWords(command: string): string[] {
  const words = command.match(WORD) ?? [];
  return /['"\\<>]/.test(command) ? words.filter(isArgument).map(unquote) : words;
}

const isArgument = (word: string): boolean => !REDIRECT.test(word);

const unquote = (word: string): string => (/['"\\]/.test(word) ? word.replace(QUOTING, unquotePart) : word);

const unquotePart = (_: string, single: string | undefined, double: string | undefined, escaped: string): string =>
  single ?? double?.replace(/\\([$`"\\])|\\\n/g, '$1') ?? escaped;
