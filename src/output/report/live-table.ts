import { formatDuration } from '../../core/duration.js';
import { type TaskBound, VERDICTS, type Verdict } from '../../core/report.js';
import { toSingleLine } from '../masking/safe-text.js';
import { formatCountWithNoun } from './phrases.js';
import { colouriseVerdict, getPalette, type TextOptions } from './terminal.js';

export interface LiveSession {
  verdict: Verdict;
  agent: string;
  /** Its project and id, or its file. */
  name: string;
  /** What it is doing, in a few words. */
  state: string;
  idleMs: number;
  /** Its live tasks and open commands. */
  operations: LiveOperation[];
}

export interface LiveOperation {
  id: string;
  bound: TaskBound;
  text: string;
  /** How long it has blocked the agent; undefined if it is not blocking. */
  waitedMs: number | undefined;
}

const BOUND_LABELS = { none: 'no bound', deadline: 'deadline', work: 'work' };
const MAX_OPERATION_ROWS = 4;
const WIDE_LAYOUT_MIN_WIDTH = 72;

/** At most `height` lines that each fit `width`, the worst sessions first. */
export function renderLiveTable(
  sessions: LiveSession[],
  options: TextOptions & { width: number; height: number },
): string[] {
  const { width, height } = options;
  const { dim } = getPalette(options);
  const isWide = width >= WIDE_LAYOUT_MIN_WIDTH;
  const nameWidth = Math.min(34, Math.max(8, Math.floor((width - 18) / (isWide ? 2.6 : 2))));
  const formatRow = (first: string, time: string, agent: string, name: string, rest: string): string[] => {
    const middle = ` ${time.padStart(6)}  ${isWide ? `${formatCell(agent, 8)}  ` : ''}${formatCell(name, nameWidth)}  ${rest}`;
    return [formatCell(first, Math.min(9, width)), truncateToWidth(middle, width - 9).trimEnd()];
  };
  const formatSessionRows = ({ verdict, agent, name, state, idleMs, operations }: LiveSession): string[] => {
    const [first, rest] = formatRow(
      verdict,
      formatAge(idleMs),
      agent,
      toSingleLine(name, 200),
      toSingleLine(state, width),
    );
    const longestFirst = operations.toSorted((a, b) => (b.waitedMs ?? -1) - (a.waitedMs ?? -1));
    const lines = longestFirst.slice(0, MAX_OPERATION_ROWS).map(({ id, bound, text, waitedMs }) => {
      const waited = waitedMs === undefined ? '' : formatAge(waitedMs);
      const description = `${isWide ? `${formatCell(toSingleLine(id, 40), 10)}  ` : ''}${toSingleLine(text, width)}`;
      return dim(
        truncateToWidth(
          `${''.padEnd(9)} ${waited.padStart(6)}  ${formatCell(BOUND_LABELS[bound], 8)}  ${description}`,
          width,
        ),
      );
    });
    if (operations.length > MAX_OPERATION_ROWS)
      lines.push(dim(truncateToWidth(`${''.padEnd(18)}… ${operations.length - MAX_OPERATION_ROWS} more`, width)));
    return [colouriseVerdict(verdict, options, first) + rest, ...lines];
  };

  const getRank = ({ verdict }: LiveSession): number => VERDICTS.indexOf(verdict);
  const lines = sessions.length > 0 ? [dim(formatRow('VERDICT', 'WAITED', 'AGENT', 'SESSION', 'STATE').join(''))] : [];
  let visibleCount = 0;
  for (const session of sessions.toSorted((a, b) => getRank(a) - getRank(b) || a.name.localeCompare(b.name))) {
    const sessionRows = formatSessionRows(session);
    if (lines.length + sessionRows.length >= height) break;
    lines.push(...sessionRows);
    visibleCount++;
  }
  return [
    ...(visibleCount > 0 ? lines : []),
    truncateToWidth(formatSummary(sessions, sessions.length - visibleCount), width),
  ];
}

function formatSummary(sessions: LiveSession[], hiddenCount: number): string {
  if (sessions.length === 0) return 'No live sessions yet.';
  const counts = VERDICTS.flatMap((verdict) => {
    const count = sessions.filter((session) => session.verdict === verdict).length;
    return count > 0 ? `${count} ${verdict}` : [];
  });
  return `${formatCountWithNoun(sessions.length, 'session')}: ${counts.join(', ')}${hiddenCount > 0 ? ` (${hiddenCount} not shown)` : ''}`;
}

const formatAge = (ms: number): string => (ms < 1000 ? '0s' : formatDuration(Math.floor(ms / 1000) * 1000));

/** Characters from U+1100 on may be two columns wide. An overestimate only truncates a line early. */
const getCharacterWidth = (character: string): number => (character >= '\u1100' && character !== '…' ? 2 : 1);
const getDisplayWidth = (text: string): number =>
  [...text].reduce((sum, character) => sum + getCharacterWidth(character), 0);

function truncateToWidth(text: string, width: number): string {
  if (getDisplayWidth(text) <= width) return text;
  let prefix = '';
  let remainingWidth = width - 1;
  for (const character of text) {
    remainingWidth -= getCharacterWidth(character);
    if (remainingWidth < 0) break;
    prefix += character;
  }
  return width < 1 ? '' : `${prefix}…`;
}

function formatCell(text: string, width: number): string {
  const truncated = truncateToWidth(text, width);
  return truncated + ' '.repeat(Math.max(0, width - getDisplayWidth(truncated)));
}
