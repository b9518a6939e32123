// Escapes transcript text for Markdown. All such text in a Markdown report must pass through this module.
import { collapseMaskedText, sanitizeForTerminal, truncateText } from '../masking/safe-text.js';

/** GitHub links these even when escaped, but not as code: URLs, mail addresses, @mentions and #references. */
const AUTOLINK_PATTERN = /@|:\/\/|www\.|#\d|\bgh-\d|^(?:mailto|xmpp):/i;

/** Escapes `text` as one line of Markdown, preserving backtick spans as code. */
export function escapeInline(text: string, maxLength = 600): string {
  const tokens = collapseMaskedText(text, maxLength).match(/`[^`]+`|[^ `]+|[ `]/g) ?? [];
  return tokens
    .map((token) => {
      if (token === '`') return '&#96;';
      if (token.startsWith('`')) return formatCodeSpan(token.slice(1, -1), maxLength);
      return AUTOLINK_PATTERN.test(token)
        ? formatCodeSpan(token, maxLength)
        : token.replace(/[\\*_~[\]<>&$#]/g, '\\$&');
    })
    .reduce((line, token) => (line.endsWith('`') && token.startsWith('`') ? `${line} ${token}` : line + token), '')
    .replace(/^(\d+(?=[.)] )|(?=[-+=:]))/, '$1\\');
}

export function formatCodeSpan(text: string, maxLength = 300): string {
  const content = collapseMaskedText(text, maxLength);
  if (content === '') return '';
  const delimiter = getFence(content, 1);
  const padding = delimiter.length > 1 ? ' ' : '';
  return delimiter + padding + content + padding + delimiter;
}

export function formatCodeBlock(text: string, language: 'sh' | 'text', maxLength = 1500): string {
  const content = truncateText(sanitizeForTerminal(text).trim(), maxLength);
  const fence = getFence(content, 3);
  return `${fence}${language}\n${content}\n${fence}`;
}

/** Cells must already be escaped Markdown. */
export function formatTable(headers: string[], rows: string[][]): string {
  // Parsers disagree on whether `\\|` ends a cell, so a pipe after a backslash is replaced with `¦`.
  const escapeCell = (text: string): string => text.replaceAll('\\|', '\\¦').replaceAll('|', '\\|');
  return [headers, headers.map(() => '---'), ...rows].map((row) => `| ${row.map(escapeCell).join(' | ')} |`).join('\n');
}

function getFence(content: string, minLength: number): string {
  const runs = content.match(/`+/g) ?? [];
  return '`'.repeat(Math.max(minLength, ...runs.map((run) => run.length + 1)));
}
