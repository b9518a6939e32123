import { formatDuration } from '../../core/duration.js';
import type { Finding } from '../../core/findings.js';
import type { SessionReport } from '../../core/report.js';
import { escapeInline, formatCodeBlock, formatCodeSpan, formatTable } from './markdown-text.js';
import {
  capitalize,
  describeAction,
  describeAgent,
  describeLoss,
  describeProcess,
  describeTaskState,
  describeUsage,
  formatLocation,
  formatTime,
  getCaveats,
  getLossLabel,
  getTaskTitle,
  joinNonEmpty,
  truncateList,
  truncateMiddle,
} from './phrases.js';
import { type Axis, getAxis, getSpans, type Span } from './timeline.js';
import { describeFindingGroup, findTask, getDistinctEvidence, triageSession } from './triage.js';

const MAX_CAUSE_COUNT = 5;
const MAX_LIST_LENGTH = 8;
const MAX_TIMELINE_ROWS = 20;

/** Returns the Markdown blocks for `session` under a heading of `level`. Omits empty sections. */
export function renderSessionBlocks(session: SessionReport, level: number): string[] {
  const { causes, secondaryGroups, unfinishedTasks } = triageSession(session);
  const { visibleItems, overflowText } = truncateList(causes, MAX_CAUSE_COUNT, 'finding');
  const renderSection = (title: string, blocks: string[]): string[] =>
    blocks.some(Boolean) ? [`${'#'.repeat(level + 1)} ${title}`, ...blocks] : [];
  const { finalMessage } = session;
  const distinctFixes = new Map(visibleItems.map((finding) => [finding.fix + finding.replacement, finding]));
  return [
    `${'#'.repeat(level)} ${session.verdict}: ${formatCodeSpan(session.file)}`,
    ...renderSection('Summary', [escapeInline(session.reason), renderSummaryList(session)]),
    ...renderSection('Timeline', [renderTimelineTable(session)]),
    ...renderSection('Evidence', [
      ...(finalMessage?.text
        ? [
            `The agent's last message${finalMessage.line ? `, on line ${finalMessage.line}` : ''}:`,
            formatCodeBlock(truncateMiddle(finalMessage.text, 1000), 'text'),
          ]
        : []),
      ...visibleItems.flatMap((finding) => renderEvidenceBlocks(finding, session)),
      unfinishedTasks.length > 0 ? 'Tasks with no end in the log:' : '',
      renderBulletList(
        unfinishedTasks.map(
          (task) => `${formatCodeSpan(task.id)}, ${describeTaskState(task)}: ${formatCodeSpan(getTaskTitle(task))}`,
        ),
        'task',
      ),
    ]),
    ...renderSection('Cause', [
      ...visibleItems.map(({ rule, message }) => `**${rule}**: ${escapeInline(message)}`),
      overflowText,
    ]),
    ...renderSection(
      'Fix',
      [...distinctFixes.values()].flatMap(({ fix, replacement }) => [
        escapeInline(fix),
        replacement ? formatCodeBlock(replacement, 'sh') : '',
      ]),
    ),
    ...renderSection('What stuckwatch did', [
      renderBulletList(
        session.actions.map((action) => escapeInline(describeAction(action))),
        'action',
      ),
    ]),
    ...renderSection('Other findings', [
      renderBulletList(
        secondaryGroups.map(
          (group) =>
            `**${group.first.rule}** ${escapeInline(describeFindingGroup(group))}: ${escapeInline(group.first.message)}`,
        ),
        'rule',
      ),
    ]),
  ];
}

function renderSummaryList(session: SessionReport): string {
  const fields: [string, string | null | undefined][] = [
    [capitalize(getLossLabel(session)), escapeInline(describeLoss(session))],
    ['Whole session', escapeInline(describeUsage(session))],
    ['Error', session.error && formatCodeSpan(session.error.message, 600)],
    ['Agent', escapeInline(describeAgent(session))],
    ['Session', session.sessionId && formatCodeSpan(session.sessionId)],
    ['Started', session.startedAt && escapeInline(formatTime(session.startedAt))],
    ['Note', escapeInline(getCaveats(session).join(' '))],
  ];
  return fields.flatMap(([label, value]) => (value ? `- **${label}:** ${value}` : [])).join('\n');
}

function renderEvidenceBlocks(finding: Finding, session: SessionReport): string[] {
  const task = findTask(session, finding);
  const command = finding.command ?? task?.command;
  const subject = [
    `**${finding.rule}** at ${formatCodeSpan(formatLocation(session.file, finding.line))}`,
    finding.taskId && `task ${formatCodeSpan(finding.taskId)}`,
    task && describeTaskState(task),
    describeProcess(finding),
  ];
  return [
    `${joinNonEmpty(subject, ', ')}:`,
    command ? formatCodeBlock(command, 'sh') : '',
    renderBulletList(
      getDistinctEvidence(finding, session).map((item) => escapeInline(item, 400)),
      'item',
    ),
  ];
}

function renderBulletList(items: string[], noun: string): string {
  const { visibleItems, overflowText } = truncateList(items, MAX_LIST_LENGTH, noun);
  return [...visibleItems, overflowText].flatMap((item) => (item ? `- ${item}` : [])).join('\n');
}

function renderTimelineTable(session: SessionReport): string {
  const axis = getAxis(session);
  if (!axis) return '';
  const spans = getSpans(session, axis).sort((a, b) => a.from - b.from);
  // Above `MAX_TIMELINE_ROWS`, keeps the problem spans first, then the most recent.
  const selectedSpans = new Set(
    spans.toSorted((a, b) => Number(a.isProblem) - Number(b.isProblem)).slice(-MAX_TIMELINE_ROWS),
  );
  const rows = spans.filter((span) => selectedSpans.has(span)).map((span) => renderTimelineRow(span, axis));
  if (spans.length > selectedSpans.size)
    rows.unshift(['', '', `*${spans.length - selectedSpans.size} other events are omitted*`]);
  const firstColumn = axis.unit === 'time' ? 0 : 1;
  return formatTable(
    ['Time', 'Line', 'What happened'].slice(firstColumn),
    rows.map((row) => row.slice(firstColumn)),
  );
}

function renderTimelineRow({ from, line, label, isProblem, task }: Span, axis: Axis): string[] {
  const description = isProblem ? `**${escapeInline(label, 160)}**` : escapeInline(label, 160);
  const elapsedMs = from - axis.from;
  return [
    elapsedMs > 0 ? `+${formatDuration(elapsedMs)}` : 'start',
    String(line ?? ''),
    joinNonEmpty([description, task && formatCodeSpan(getTaskTitle(task), 100)], ': '),
  ];
}
