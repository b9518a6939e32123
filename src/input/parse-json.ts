import type { JsonRecord } from '../core/json.js';
import { BracketScanner } from './bracket-scanner.js';

// Log filters are not JSON-aware: they replace a number with a mask, rewrite the letter after a backslash, or turn `\t`
// into a tab. The rest of such a record is valid, and may contain the end of a task.
const ESCAPE = /\\(?:(["\\/bfnrt]|u[\da-fA-F]{4})|)/g;
// Python's JSON encoder also writes NaN and Infinity.
const MASKED_VALUE =
  /(?<!\\)":\s{0,8}\d{0,20}(?:\*{3}(?:[A-Z]{1,20}\*{3})?|\[[A-Za-z_ :-]{6,40}\]|NaN|-?Infinity)[\d*.]{0,40}\s{0,100}([,}"])/g;

// Inside a string, a mask can also replace the backslash of an escaped quote, or the closing quote.
const MASK = String.raw`(?:\*{3}|[[<](?:REDACTED|MASKED|FILTERED|redacted)[\w :-]{0,40}[\]>])`;
const VALUE_END = String.raw`[\s}\]]{0,400}(?:,\s{0,100}["{[]|$)`;
const UNESCAPED_QUOTE = new RegExp(`(${MASK})"(?!${VALUE_END})`, 'g');
const UNCLOSED_STRING = new RegExp(`${MASK}(?=${VALUE_END})`, 'g');

/** Returns `undefined` if `text` cannot be parsed or repaired. */
export function parseJson(text: string): unknown {
  const value = tryParseJson(text);
  if (value !== undefined) return value;
  const repaired = repairValues(text);
  const repairedValue = repaired === text ? undefined : tryParseJson(repaired);
  if (repairedValue !== undefined) return repairedValue;
  const requoted = repairQuotes(repaired);
  return requoted === repaired ? undefined : tryParseJson(requoted);
}

/** Parses the object at the start of `text`, whose end was not found because a mask has unbalanced its quotes. */
export function parseMaskedRecord(text: string): JsonRecord | undefined {
  if (repairQuotes(text) === text) return undefined;
  const bytes = Buffer.from(repairQuotes(repairValues(text)));
  const end = new BracketScanner().findEnd(bytes, 0, bytes.length);
  return end < 0 ? undefined : (tryParseJson(bytes.toString('utf8', 0, end)) as JsonRecord | undefined);
}

const repairQuotes = (text: string): string => text.replace(UNESCAPED_QUOTE, '$1\\"').replace(UNCLOSED_STRING, '$&"');

function repairValues(text: string): string {
  return text
    .replace(/[^ -\uffff]/g, ' ')
    .replace(ESCAPE, (match, valid) => (valid ? match : ''))
    .replace(MASKED_VALUE, (_, next) => (next === '"' ? '":null,"' : `":null${next}`));
}

export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text);
  } catch {
    return undefined;
  }
}
