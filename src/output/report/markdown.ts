import type { Report, RunSummary, SessionReport } from '../../core/report.js';
import type { Cause } from './causes.js';
import { renderSessionBlocks } from './markdown-session.js';
import { escapeInline, formatCodeSpan, formatTable } from './markdown-text.js';
import { createOverview } from './overview.js';
import {
  capitalize,
  describeAmounts,
  describeLoss,
  describeRun,
  formatCount,
  formatCountWithNoun,
  formatLocation,
  joinNonEmpty,
  truncateList,
} from './phrases.js';

/** GitHub rejects comments over 65,536 characters. The remainder is reserved for the user's own text. */
export const MAX_MARKDOWN_LENGTH = 60_000;
const MAX_DETAILED_SESSIONS = 10;
const MAX_ROW_COUNT = 25;

export function renderMarkdown({ sessions, run }: Report): string {
  const [firstSession] = sessions;
  const blocks =
    sessions.length > 1
      ? renderOverviewBlocks(sessions)
      : firstSession
        ? renderSessionBlocks(firstSession, 1)
        : ['No sessions.'];
  if (run) blocks.push('## Run', renderRunBlock(run));
  return `${truncateBlocks(blocks.filter(Boolean)).join('\n\n')}\n`;
}

function renderOverviewBlocks(sessions: SessionReport[]): string[] {
  const { title, totals, verdicts, causes, hazardSummary, problemSessions, repeatedFailures, otherSessions } =
    createOverview(sessions);
  const { visibleItems, overflowText } = truncateList([...problemSessions, ...otherSessions], MAX_ROW_COUNT, 'session');
  const fields: [string, string][] = [
    ...totals,
    ['verdicts', verdicts.map(({ verdict, count }) => `${formatCount(count)} ${verdict}`).join(', ')],
    ['hazards', hazardSummary],
  ];
  return [
    `# stuckwatch: ${title}`,
    fields.flatMap(([label, text]) => (text ? `- **${capitalize(label)}:** ${escapeInline(text)}` : [])).join('\n'),
    ...(causes.length > 0
      ? [
          '## Causes, by loss',
          formatTable(['Cause', 'Sessions', 'Lost', 'Worst session', 'Fix'], causes.map(renderCauseRow)),
        ]
      : []),
    '## Sessions, worst first',
    formatTable(
      ['Verdict', 'File', 'Lost', 'Reason'],
      visibleItems.map((session) => [
        `**${session.verdict}**`,
        formatCodeSpan(session.file),
        escapeInline(describeLoss(session)),
        escapeInline(session.reason, 200),
      ]),
    ),
    overflowText,
    ...repeatedFailures.map(
      (group) => `Also failed: ${group.name}, in ${formatCountWithNoun(group.sessions.length, 'more session')}.`,
    ),
    ...problemSessions
      .slice(0, MAX_DETAILED_SESSIONS)
      .map((session) => joinNonEmpty(renderSessionBlocks(session, 2), '\n\n')),
  ];
}

const renderCauseRow = ({ name, lost, worst, occurrences }: Cause): string[] => [
  `**${name}**`,
  formatCount(occurrences.length),
  escapeInline(describeAmounts(lost)),
  joinNonEmpty(
    [formatCodeSpan(formatLocation(worst.session.file, worst.line)), worst.detail && escapeInline(worst.detail, 160)],
    ': ',
  ),
  escapeInline(worst.fix),
];

function renderRunBlock(run: RunSummary): string {
  const jobs = run.jobs.map(({ name, pid }) => `- Job ${formatCodeSpan(name)} is still running, as pid ${pid}`);
  return [`- Agent: ${escapeInline(describeRun(run))}`, ...jobs].join('\n');
}

/** Drops whole blocks from the end, so that no fence or table is left open. */
function truncateBlocks(blocks: string[]): string[] {
  const notice = '*Truncated to fit a comment; `--format json` has the rest.*';
  let length = notice.length + 1;
  const overflowIndex = blocks.findIndex((block) => {
    length += block.length + 2;
    return length > MAX_MARKDOWN_LENGTH;
  });
  return overflowIndex < 0 ? blocks : [...blocks.slice(0, overflowIndex), notice];
}
