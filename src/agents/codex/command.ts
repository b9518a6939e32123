import { asArray } from '../../core/json.js';
import { quoteShellWord } from '../../core/shell-quote.js';
import { asText } from '../as-text.js';

const SHELL = /(?:^|[\\/])(?:ba|z|da|k)?sh(?:\.exe)?$/;
/** One segment of a quoted word, or the whitespace between two words. */
const WORD_SEGMENT = /'([^']*)'|"([^"\\]*(?:\\.[^"\\]*)*)"|\\(.)|([^\s'"\\]+)|\s+/gsy;

/** The command as the model wrote it. Codex records the argv around it, either as a list or quoted into one string. */
export function unwrapCommand(recorded: unknown): string | undefined {
  const argv = typeof recorded === 'string' ? splitShellWords(recorded) : asArray(recorded).map(asText);
  const [program = '', flag = '', script] = argv;
  if (argv.length === 3 && SHELL.test(program) && /^-l?c$/.test(flag)) return script;
  if (typeof recorded === 'string') return recorded;
  return argv.length > 0 ? argv.map(quoteShellWord).join(' ') : undefined;
}

/** Empty if a quote is left open. */
function splitShellWords(line: string): string[] {
  const words = [''];
  let length = 0;
  for (const [segment, single, double, escaped, unquoted] of line.matchAll(WORD_SEGMENT)) {
    const text = single ?? double?.replace(/\\([$`"\\])/g, '$1') ?? escaped ?? unquoted;
    if (text === undefined) words.push('');
    else words[words.length - 1] += text;
    length += segment.length;
  }
  return length === line.length ? words : [];
}
