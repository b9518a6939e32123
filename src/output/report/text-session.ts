import type { SessionReport } from '../../core/report.js';
import { collapseMaskedText } from '../masking/safe-text.js';
import {
  describeAction,
  describeAgent,
  describeLoss,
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
import { colouriseVerdict, formatField, getPalette, type TextOptions, wrapText } from './terminal.js';
import { formatFindingDetails } from './text-finding.js';
import { describeFindingGroup, type FindingGroup, isHazard, MAX_MESSAGE_LENGTH, triageSession } from './triage.js';

const MAX_CAUSE_COUNT = 5;
const MAX_LIST_LENGTH = 8;

/** Formats `session` in full, or as one line if it needs no action. */
export function formatSessionDetails(session: SessionReport, options: TextOptions): string[] {
  const { causes, secondaryGroups, unfinishedTasks } = triageSession(session);
  const formatList = (label: string, texts: string[], noun: string): string[] => {
    const { visibleItems, overflowText } = truncateList(texts, MAX_LIST_LENGTH, noun);
    return formatField(label, [...visibleItems, overflowText].filter(Boolean), 2, options);
  };
  const actions = formatList('actions', session.actions.map(describeAction), 'action');
  const notes = formatList('note', getCaveats(session), 'note');
  if (/clean|unknown/.test(session.verdict) && causes.length === 0) {
    return [formatSessionLine(session, options), ...actions, ...notes];
  }
  const tasks = unfinishedTasks.map(
    (task) => `${task.id} (${describeTaskState(task)}): ${collapseMaskedText(getTaskTitle(task), 160)}`,
  );
  const visibleItems = causes.slice(0, MAX_CAUSE_COUNT);
  const remainingCauses = causes
    .slice(MAX_CAUSE_COUNT)
    .map(({ rule, line, message }) => `${joinNonEmpty([rule, line && `line ${line}`], ', ')}: ${message}`);
  const paragraphs = [
    [...formatHeader(session, options), ...formatList('tasks', tasks, 'task'), ...actions, ...notes],
    ...visibleItems.map((finding, index) =>
      formatFindingDetails(finding, visibleItems.slice(0, index), session, options),
    ),
    formatList('more', remainingCauses, 'finding'),
    secondaryGroups.flatMap((group) => formatFindingGroup(group, options)),
  ];
  return paragraphs.filter((lines) => lines.length > 0).flatMap((lines, index) => (index ? ['', ...lines] : lines));
}

/** Formats the verdict, location, loss, reason and session id. The verdict is padded to `verdictWidth`. */
export function formatSessionLine(session: SessionReport, options: TextOptions, verdictWidth = 0): string {
  const { causes, secondaryGroups } = triageSession(session);
  const lost = describeLoss(session);
  const rules = secondaryGroups.map(({ first }) =>
    joinNonEmpty([!isHazard(first) && 'resolved', first.rule, first.line && `at line ${first.line}`], ' '),
  );
  return joinNonEmpty(
    [
      colouriseVerdict(session.verdict, options, session.verdict.padEnd(verdictWidth)),
      collapseMaskedText(formatLocation(session.file, causes[0]?.line), 1000),
      lost && getPalette(options).bold(`${getLossLabel(session)} ${lost}`),
      collapseMaskedText(session.reason, 300),
      session.sessionId && getPalette(options).dim(`(session ${collapseMaskedText(session.sessionId, 100)})`),
      causes.length === 0 && rules.length > 0 && getPalette(options).dim(`(${rules.join(', ')})`),
    ],
    '  ',
  );
}

function formatHeader(session: SessionReport, options: TextOptions): string[] {
  const { finalMessage, error, startedAt, sessionId } = session;
  const formatOptionalField = (label: string, text: string | undefined): string[] =>
    formatField(label, text ? [text] : [], 2, options);
  const lost = describeLoss(session);
  const usage = describeUsage(session);
  return [
    `${colouriseVerdict(session.verdict, options)}  ${getPalette(options).bold(collapseMaskedText(session.file, 1000))}`,
    ...wrapText(session.reason, 2, options),
    ...formatOptionalField(getLossLabel(session), lost && joinNonEmpty([lost, usage && `(of ${usage})`], ' ')),
    ...formatOptionalField('error', error && !session.reason.includes(error.message) ? error.message : undefined),
    ...formatOptionalField(
      'last said',
      finalMessage?.text &&
        joinNonEmpty(
          [
            `"${truncateMiddle(finalMessage.text, MAX_MESSAGE_LENGTH)}"`,
            finalMessage.line && `(line ${finalMessage.line})`,
          ],
          ' ',
        ),
    ),
    ...formatOptionalField(
      'session',
      joinNonEmpty([sessionId, describeAgent(session), startedAt && formatTime(startedAt), !lost && usage], ' · '),
    ),
  ];
}

function formatFindingGroup(group: FindingGroup, options: TextOptions): string[] {
  const { first } = group;
  const palette = getPalette(options);
  return [
    `  ${palette.dim('also')} ${palette.yellow(first.rule)}  ${palette.dim(describeFindingGroup(group))}`.trimEnd(),
    ...wrapText(collapseMaskedText(first.message, 240), 4, options),
  ];
}
