import { stripVTControlCharacters } from 'node:util';
import { quoteShellWord } from '../../core/shell-quote.js';
import { maskSecrets } from './secrets.js';

export { maskSecrets };

/** Masks before and after quoting: quoting can hide a secret, and `--token VALUE` spans two arguments. */
export const formatMaskedCommand = (argv: readonly string[]): string =>
  maskSecrets(argv.map((word) => quoteShellWord(maskSecrets(word))).join(' '));

/** A copy of plain data with the secrets in every string masked. */
export function maskDeep<T>(value: T): T {
  if (typeof value === 'string') return maskSecrets(value) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(maskDeep) as T;
  const copy = { ...value };
  for (const key in copy) copy[key] = maskDeep(copy[key]);
  return copy;
}

/** Removes escape sequences, and replaces control and bidi characters other than newline and tab with U+FFFD. */
export function stripControlCharacters(text: string): string {
  return stripVTControlCharacters(text)
    .replace(/\r\n?|[\u2028\u2029]/g, '\n')
    .replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '\uFFFD');
}

/** Like `stripControlCharacters`, and also disables CI log commands: `::error::`, `##[group]`, `##vso[…]`. */
export function sanitizeForTerminal(text: string): string {
  return stripControlCharacters(text)
    .replace(/^([^\S\n]*):(?=:)/gm, '$1: ')
    .replace(/#(?=#[a-z]*\[)/gi, '# ');
}

/**
 * Sanitises `text` to one line of at most `maxLength` characters. Masks first, because a truncated secret may not
 * match.
 */
export function toSingleLine(text: string, maxLength: number): string {
  return collapseMaskedText(maskSecrets(text), maxLength);
}

/** `toSingleLine` for text that is already masked. Compiling the secret patterns would dominate a cached scan. */
export function collapseMaskedText(text: string, maxLength: number): string {
  return truncateText(sanitizeForTerminal(text).replace(/\s+/g, ' ').trim(), maxLength);
}

/** Returns at most `maxLength` characters, ending in `…` if truncated. Never splits a surrogate pair. */
export function truncateText(text: string, maxLength: number): string {
  if (text.length <= maxLength) return text;
  return maxLength < 1 ? '' : `${text.slice(0, maxLength - 1).replace(/[\uD800-\uDBFF]$/, '')}…`;
}
