import type { Report } from '../core/report.js';
import { type ReportFormat, renderReport, type TextOptions } from '../output/report/render.js';

const SESSIONS_PER_CHUNK = 40;

/** Yields the output of `renderReport`. JSON includes every session in full, so it is chunked to bound memory use. */
export async function* renderReportChunks(
  report: Report,
  format: ReportFormat,
  options: TextOptions,
): AsyncGenerator<string> {
  const { sessions } = report;
  if (format !== 'json' || sessions.length === 0) {
    yield renderReport(report, format, options);
    return;
  }
  for (let from = 0, to = SESSIONS_PER_CHUNK; from < sessions.length; from = to, to += SESSIONS_PER_CHUNK) {
    const document = await renderReport(
      { version: report.version, sessions: sessions.slice(from, to) },
      format,
      options,
    );
    const start = from === 0 ? 0 : document.indexOf('[') + 1;
    yield to < sessions.length ? `${document.slice(start, document.lastIndexOf('\n  ]'))},` : document.slice(start);
  }
}
