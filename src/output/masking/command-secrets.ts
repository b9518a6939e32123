// Finds secrets by their position in a command. The text can be prose, JSON or a truncated script around the command,
// so this reads shell words from each known program name on, and needs no complete parse.
import { SECRET_READERS, SECRET_SYNTAXES, type SecretSyntax } from './secret-options.js';

export type TextRange = readonly [start: number, end: number];

interface Word {
  text: string;
  start: number;
}

const re = String.raw;
const MAX_WORD_COUNT = 100;
/** Each occurrence of a program's name is read by itself, so this limits how often the same text is read. */
const MAX_NAME_REPEAT_COUNT = 8;
const MAX_CACHED_NAME_COUNT = 100;

const QUOTED = re`'[^'\n]{0,4096}'|"(?:[^"\\\n]|\\.){0,4096}"|\\"(?:[^"\\\n]|\\[^"\n]){0,4096}\\"`;
const UNQUOTED = re`\$\([^()\n]{0,200}\)|[^\s"'\x60;&|<>()\\]|\\[^\n"]`;
/** Inside a word, a quote before one of these characters closes a string that surrounds the command. */
const INNER_QUOTED = re`(?!\\?["'](?:[\s,;&|)}\]]|$))(?:${QUOTED})`;
/** A quote that is never closed, as in a truncated command, extends to the end of the line. */
const UNCLOSED = re`["'][^\s"'][^"'\n]{0,4096}(?=\n|$)`;
const REDIRECTION = re`\d?(?:>&\d|>>? ?[^\s;&|]{1,200})`;
const WORD = new RegExp(
  re`(?:[ \t]|\\\r?\n){1,200}(?:${REDIRECTION}|((?:${QUOTED}|${UNQUOTED}|${UNCLOSED})(?:${UNQUOTED}|${INNER_QUOTED}){0,4096}))`,
  'y',
);

/** An expansion or a placeholder. Nothing expands between single quotes, but a nested `'$NAME'` is common. */
const NO_SECRET = /^(?:\\?\$(?:[A-Za-z_]\w*$|[{(]|\d$)|`|\*{3}|\[REDACTED\]|$)/;

const createNamePattern = (program: string, flags: string): RegExp =>
  new RegExp(re`(?:(?<![\w.-])|(?<=\\n))(?:${program})(?:\.exe)?(?=[ \t])`, flags);

const PROGRAM_NAME = createNamePattern(SECRET_SYNTAXES.map(({ program }) => program).join('|'), 'g');
const PRINTER_NAME = createNamePattern('echo|printf|yes', 'g');
const SECRET_READER = new RegExp(SECRET_READERS);
const NEXT_COMMAND = /[ \t]{0,20}\|(?!\|)[\s\\]{0,20}([^\n;|&]{1,300})/y;
const STDIN_REDIRECTION = /<<<|<<-? ?["']?\w{1,40}["']?[^\n]{0,200}\n/g;

const syntaxesByName = new Map<string, SecretSyntax[]>();

/** The ranges of `text` that are passwords given to a known program, as an argument or on stdin. Linear in time. */
export function findCommandSecrets(text: string): TextRange[] {
  const secrets: Word[] = [];
  for (const { 0: name, index } of text.matchAll(PROGRAM_NAME)) {
    const { words } = readWords(text, index + name.length, name);
    for (const syntax of getSyntaxes(name)) secrets.push(...findSecretArguments(words, syntax));
  }
  const hasStdinSecret = (text.includes('|') || text.includes('<<')) && SECRET_READER.test(text);
  return [...secrets, ...(hasStdinSecret ? [...findPipedSecrets(text), ...findRedirectedSecrets(text)] : [])]
    .filter((secret) => !isExpansion(text, secret))
    .map(({ text: value, start }) => [start, start + value.length]);
}

const isExpansion = (text: string, { text: value, start }: Word): boolean =>
  NO_SECRET.test(value) && !(text[start - 1] === "'" && /^\$[a-z]\w*$/.test(value));

function getSyntaxes(name: string): SecretSyntax[] {
  const known = syntaxesByName.get(name);
  if (known) return known;
  const syntaxes = SECRET_SYNTAXES.filter(({ program }) => createNamePattern(program, 'y').test(`${name} `));
  if (syntaxesByName.size < MAX_CACHED_NAME_COUNT) syntaxesByName.set(name, syntaxes);
  return syntaxes;
}

/** The arguments from `start` to the end of the command, within `MAX_WORD_COUNT` and `MAX_NAME_REPEAT_COUNT`. */
function readWords(text: string, start: number, program: string): { words: Word[]; end: number } {
  const words: Word[] = [];
  let end = start;
  for (let count = 0, repeatCount = 0; count < MAX_WORD_COUNT && repeatCount < MAX_NAME_REPEAT_COUNT; count++) {
    WORD.lastIndex = end;
    const match = WORD.exec(text);
    if (!match) break;
    end = WORD.lastIndex;
    if (match[1] !== undefined) words.push({ text: match[1], start: end - match[1].length });
    if (match[0].includes(program)) repeatCount++;
  }
  return { words, end };
}

const sliceWord = ({ text, start }: Word, offset: number, end?: number): Word => ({
  text: text.slice(offset, end),
  start: start + offset,
});

function stripQuotes(word: Word): Word {
  const quote = /^\\?["']/.exec(word.text)?.[0];
  if (!quote) return word;
  if (word.text.length > quote.length && word.text.endsWith(quote)) return sliceWord(word, quote.length, -quote.length);
  return word.text.includes(quote, quote.length) ? word : sliceWord(word, quote.length);
}

function findSecretArguments(words: Word[], syntax: SecretSyntax): Word[] {
  const subcommands = syntax.subcommands?.split(' ');
  const options = syntax.options?.split(' ') ?? [];
  const shortOptions = [...options, ...(syntax.attachedOptions?.split(' ') ?? [])];
  const firstIndex = subcommands ? words.findIndex(({ text }) => subcommands.includes(text)) : 0;
  if (firstIndex < 0) return [];
  const values: Word[] = [];
  let precedingText = '';
  for (let index = firstIndex; index < words.length; index++) {
    const word = words[index] as Word;
    const [name = ''] = word.text.split('=', 1);
    if (!word.text.startsWith('-')) {
      if (syntax.isWrapper) break;
      if (syntax.operandAfter?.test(precedingText)) values.push(word);
    } else if (name.length > 2 && name !== word.text && options.includes(name)) {
      values.push(sliceWord(word, name.length + 1));
    } else {
      let letterIndex = 1;
      while (letterIndex < word.text.length && syntax.flags?.includes(word.text.charAt(letterIndex))) letterIndex++;
      const shortOption = `-${word.text.charAt(letterIndex)}`;
      const isAttached = word.text.length > letterIndex + 1;
      const next = words[index + 1];
      if (options.includes(word.text) || (!isAttached && options.includes(shortOption))) {
        if (next && !/^--?[a-zA-Z][a-z-]*$/.test(next.text)) values.push(words[++index] as Word);
      } else if (isAttached && shortOptions.includes(shortOption)) {
        values.push(sliceWord(word, letterIndex + 1));
      }
    }
    if (syntax.operandAfter && precedingText.length < 300) precedingText += ` ${word.text.slice(0, 100)}`;
  }
  return values.map(stripQuotes).flatMap((value) => {
    const prefix = syntax.valuePrefix ? syntax.valuePrefix.exec(value.text)?.[0] : '';
    return prefix === undefined ? [] : stripQuotes(sliceWord(value, prefix.length));
  });
}

/** The operands of `echo`, `printf` or `yes` before a pipe to a command that reads a secret. */
function findPipedSecrets(text: string): Word[] {
  return [...text.matchAll(PRINTER_NAME)].flatMap(({ 0: name, index }) => {
    const { words, end } = readWords(text, index + name.length, name);
    NEXT_COMMAND.lastIndex = end;
    if (!SECRET_READER.test(NEXT_COMMAND.exec(text)?.[1] ?? '')) return [];
    const operands = words.filter((word) => !/^-(?:[neE]+|-)$/.test(word.text)).map(stripQuotes);
    return operands.filter((word) => !/^(?:%s|\\+n|:)+$/.test(word.text));
  });
}

/** The here-string, or the first line of the here-document, of a command that reads a secret. */
function findRedirectedSecrets(text: string): Word[] {
  return [...text.matchAll(STDIN_REDIRECTION)].flatMap(({ 0: operator, index }) => {
    const before = text.slice(Math.max(0, index - 300), index);
    if (!SECRET_READER.test(before.split(/[\n;|&]/).at(-1) ?? '')) return [];
    const start = index + operator.length;
    const [line = ''] = text.slice(start, start + 500).split('\n', 1);
    if (operator !== '<<<') return { text: line, start };
    const [word] = readWords(` ${line}`, 0, operator).words;
    return word ? stripQuotes({ text: word.text, start: start + word.start - 1 }) : [];
  });
}
