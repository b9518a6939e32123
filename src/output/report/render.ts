import type { Report } from '../../core/report.js';
import { maskKnownPatterns } from '../masking/secrets.js';
import type { TextOptions } from './terminal.js';
import { renderText } from './text.js';

export { supportsColour, type TextOptions } from './terminal.js';
export { formatFinding } from './text-finding.js';

export const REPORT_FORMATS = ['text', 'json', 'markdown', 'html'] as const;
export type ReportFormat = (typeof REPORT_FORMATS)[number];

/** The whole document, with a final newline. Secrets must already be masked, as they are in a session's report. */
export async function renderReport(report: Report, format: ReportFormat, options: TextOptions): Promise<string> {
  switch (format) {
    case 'text':
      return renderText(maskIdentifiers(report), options);
    case 'json':
      return renderJson(report);
    case 'markdown':
      return (await import('./markdown.js')).renderMarkdown(maskIdentifiers(report));
    case 'html':
      return (await import('./html/page.js')).renderHtml(maskIdentifiers(report));
  }
}

/** Paths and session ids are not masked in a report, because programs use them. Notices can contain paths. */
const maskIdentifiers = (report: Report): Report => ({
  ...report,
  sessions: report.sessions.map((session) => ({
    ...session,
    file: maskKnownPatterns(session.file),
    sessionId: session.sessionId && maskKnownPatterns(session.sessionId),
    notices: session.notices.map(maskKnownPatterns),
  })),
});

/** Escapes characters that a terminal or CI runner would interpret. */
export function renderJson(report: object): string {
  const escapeCharacter = (character: string): string => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
  const unsafeCharacters = /[\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069]|#(?=#[a-zA-Z]*\[)/g;
  return `${JSON.stringify(report, null, 2).replace(unsafeCharacters, escapeCharacter)}\n`;
}
