import type { Report, RunSummary, SessionReport } from '../../core/report.js';
import { collapseMaskedText } from '../masking/safe-text.js';
import type { Cause } from './causes.js';
import { createOverview, type Overview } from './overview.js';
import {
  describeAmounts,
  describeRun,
  formatCount,
  formatCountWithNoun,
  formatLocation,
  joinNonEmpty,
  truncateList,
} from './phrases.js';
import { colouriseVerdict, formatField, getPalette, type TextOptions } from './terminal.js';
import { formatSessionDetails, formatSessionLine } from './text-session.js';

const MAX_DETAILED_SESSIONS = 10;
const MAX_PROBLEM_LINES = 40;
const MAX_OTHER_LINES = 40;
const MAX_REPEATED_FAILURE_LINES = 5;
const VERDICT_WIDTH = 'abandoned'.length;

export function renderText({ sessions, run }: Report, options: TextOptions): string {
  const paragraphs =
    sessions.length > 1
      ? formatOverview(createOverview(sessions), options)
      : [sessions[0] ? formatSessionDetails(sessions[0], options) : ['No sessions.']];
  if (run) paragraphs.push(formatRunSummary(run, options));
  const text = paragraphs.map((lines) => lines.join('\n'));
  return `${joinNonEmpty(text, '\n\n')}\n`;
}

function formatOverview(overview: Overview, options: TextOptions): string[][] {
  const { causes, problemSessions, repeatedFailures, otherSessions } = overview;
  const { bold } = getPalette(options);
  const formatSessionList = (
    heading: string,
    sessions: SessionReport[],
    maxCount: number,
    formatLine = (session: SessionReport): string => formatSessionLine(session, options, VERDICT_WIDTH),
  ): string[] => {
    if (sessions.length === 0) return [];
    const { visibleItems, overflowText } = truncateList(sessions, maxCount, 'session');
    const overflowLines = overflowText ? [`${overflowText}; --format json lists all`] : [];
    return [bold(heading), ...visibleItems.map(formatLine), ...overflowLines];
  };
  // A long list of healthy sessions would scroll the problem sessions off the screen.
  const omitsHealthy = problemSessions.length > 0 && otherSessions.length > MAX_OTHER_LINES;
  return [
    formatTotals(overview, options),
    causes.length > 0
      ? [bold('Causes, by loss'), ...causes.flatMap((cause, index) => formatCause(cause, index, options))]
      : [],
    ...problemSessions.slice(0, MAX_DETAILED_SESSIONS).map((session) => formatSessionDetails(session, options)),
    formatSessionList('More sessions with problems', problemSessions.slice(MAX_DETAILED_SESSIONS), MAX_PROBLEM_LINES),
    ...repeatedFailures.map(({ name, sessions }) =>
      formatSessionList(
        `Also failed: ${name}`,
        sessions,
        MAX_REPEATED_FAILURE_LINES,
        ({ file, sessionId }) =>
          `  ${collapseMaskedText(joinNonEmpty([file, sessionId && `(session ${sessionId})`], ' '), 1000)}`,
      ),
    ),
    formatSessionList(
      problemSessions.length > 0 ? 'Other sessions' : 'Sessions',
      omitsHealthy ? otherSessions.filter(({ verdict }) => verdict === 'unknown') : otherSessions,
      MAX_OTHER_LINES,
    ),
  ];
}

function formatTotals({ title, totals, verdicts, hazardSummary }: Overview, options: TextOptions): string[] {
  const counts = verdicts.map(({ verdict, count }) => `${formatCount(count)} ${colouriseVerdict(verdict, options)}`);
  const fields = hazardSummary ? [...totals, ['hazards', hazardSummary] as const] : totals;
  return [
    `${getPalette(options).bold(title)}: ${counts.join(', ')}`,
    ...fields.flatMap(([label, text]) => formatField(label, [text], 2, options)),
  ];
}

function formatCause({ name, lost, worst, occurrences }: Cause, index: number, options: TextOptions): string[] {
  const amounts = describeAmounts(lost);
  const worstAmounts = occurrences.length > 1 && describeAmounts(worst.lost);
  const summary = joinNonEmpty(
    [formatCountWithNoun(occurrences.length, 'session'), amounts && `lost ${amounts}`],
    ', ',
  );
  const location = collapseMaskedText(formatLocation(worst.session.file, worst.line), 1000);
  return [
    `${String(index + 1).padStart(2)}. ${getPalette(options).bold(name)}: ${summary}`,
    // A path is never wrapped.
    ...formatField('worst', [joinNonEmpty([location, worstAmounts && `(${worstAmounts})`], ' ')], 4, {
      colour: options.colour,
    }),
    ...formatField('error', worst.detail ? [collapseMaskedText(worst.detail, 160)] : [], 4, options),
    ...formatField('fix', [worst.fix], 4, options),
  ];
}

function formatRunSummary(run: RunSummary, options: TextOptions): string[] {
  const jobs = run.jobs.map(({ name, pid }) => `${name} is still running, as pid ${pid}`);
  return [...formatField('run', [describeRun(run)], 2, options), ...formatField('jobs', jobs, 2, options)];
}
