import type { Finding } from '../../core/findings.js';
import type { SessionReport } from '../../core/report.js';
import { collapseMaskedText, maskDeep, toSingleLine } from '../masking/safe-text.js';
import {
  describeAmounts,
  describeProcess,
  describeSubject,
  formatLocation,
  joinNonEmpty,
  truncateList,
} from './phrases.js';
import { formatCommandField, formatField, getPalette, type TextOptions, wrapText } from './terminal.js';
import { findTask, getDistinctEvidence, MAX_SHORT_COMMAND_LENGTH } from './triage.js';

/** Formats a live finding, masked and without a final newline. `options.file` is the log that its `line` refers to. */
export function formatFinding(unmasked: Finding, options: TextOptions & { file?: string | undefined }): string {
  const finding = maskDeep(unmasked);
  const isAbsentFromMessage = (id: string | number | undefined): boolean =>
    id !== undefined && !finding.message.includes(` ${id}`);
  const location = joinNonEmpty(
    [
      options.file && formatLocation(options.file, finding.line),
      isAbsentFromMessage(finding.taskId) && `task ${finding.taskId}`,
      (isAbsentFromMessage(finding.pid) || finding.ports?.some(isAbsentFromMessage)) && describeProcess(finding),
    ],
    ', ',
  );
  return [
    `${formatTitle(finding, options)}${location && ` (${toSingleLine(location, 500)})`}: ${toSingleLine(finding.message, 600)}`,
    ...(finding.command
      ? formatCommandField('command', toSingleLine(finding.command, MAX_SHORT_COMMAND_LENGTH), 2, options)
      : []),
    ...formatField('evidence', getDistinctEvidence(finding).slice(0, 3), 2, options),
    ...formatField('fix', [finding.fix], 2, options),
  ].join('\n');
}

/** Formats `finding` in full, omitting what the session heading and the `earlier` findings already show. */
export function formatFindingDetails(
  finding: Finding,
  earlier: Finding[],
  session: SessionReport,
  options: TextOptions,
): string[] {
  const isNew = (key: keyof Finding): boolean =>
    finding[key] === undefined || earlier.every((other) => other[key] !== finding[key]);
  const task = findTask(session, finding);
  const command = finding.command ?? task?.command;
  const taskLine = describeSubject(finding, task);
  const evidence = truncateList(getDistinctEvidence(finding, session), 6, 'item');
  const lost = describeAmounts(finding.lost);
  const formatNonEmptyField = (label: string, ...texts: string[]): string[] =>
    formatField(label, texts.filter(Boolean), 4, options);
  return [
    `  ${formatTitle(finding, options)}  ${collapseMaskedText(formatLocation(session.file, finding.line), 1000)}`,
    ...(finding.message === session.reason ? [] : wrapText(finding.message, 4, options)),
    ...formatNonEmptyField('task', isNew('taskId') ? taskLine : ''),
    ...formatNonEmptyField('process', describeProcess(finding)),
    ...(command && isNew('command') ? formatCommandField('command', command, 4, options) : []),
    ...formatNonEmptyField('evidence', ...evidence.visibleItems, evidence.overflowText),
    ...formatNonEmptyField('lost', lost === describeAmounts(session.lost) ? '' : lost),
    ...formatNonEmptyField('fix', isNew('fix') ? finding.fix : 'As above.'),
    ...(finding.replacement ? formatCommandField('instead', finding.replacement, 4, options) : []),
  ];
}

function formatTitle({ rule, severity, resolved }: Finding, options: TextOptions): string {
  const palette = getPalette(options);
  const level = resolved ? palette.green('resolved') : palette[severity === 'error' ? 'red' : 'yellow'](severity);
  return `${level} ${palette.bold(rule)}`;
}
