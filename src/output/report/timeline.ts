// Positions a session's events on one axis, for the HTML chart and the Markdown timeline.
import { formatDuration } from '../../core/duration.js';
import type { SessionReport, TaskReport, TurnReport } from '../../core/report.js';
import { describeTaskState, joinNonEmpty } from './phrases.js';
import { isHazard, triageSession } from './triage.js';

/** Epoch milliseconds, or line numbers where the log has no times or spans less than a second. */
export interface Axis {
  unit: 'time' | 'line';
  from: number;
  to: number;
}

export interface Span {
  kind: 'turn' | 'task' | 'dead' | 'finding' | 'action';
  from: number;
  /** Equal to `from` for an instantaneous event, or if the end position is unknown. */
  to: number;
  label: string;
  isProblem: boolean;
  /** True if it had not ended when the log ended. */
  isUnfinished?: boolean;
  line?: number | undefined;
  task?: TaskReport;
}

export function getAxis(session: SessionReport): Axis | undefined {
  const { turns, tasks, findings, actions, deadTime } = session;
  const times = [
    ...[session, ...turns, ...tasks].flatMap(({ startedAt, endedAt }) => [startedAt, endedAt]),
    ...[...findings, ...actions].map(({ at }) => at),
    ...deadTime.flatMap(({ from, to }) => [from, to]),
  ];
  const lines = [...turns, ...tasks, ...findings, session.finalMessage].map((item) => item?.line);
  const timeExtent = getExtent(times.map(toEpochMs));
  if (timeExtent && timeExtent.to - timeExtent.from >= 1000) return { unit: 'time', ...timeExtent };
  const lineExtent = getExtent(lines);
  return lineExtent && { unit: 'line', from: lineExtent.from, to: Math.max(lineExtent.to, lineExtent.from + 1) };
}

export function getSpans(session: SessionReport, axis: Axis): Span[] {
  const isTimeAxis = axis.unit === 'time';
  const getPosition = (at: string | undefined, line?: number): number | undefined =>
    isTimeAxis ? toEpochMs(at) : line;
  const spans: Span[] = [];
  const addSpan = (from: number | undefined, to: number | undefined, span: Omit<Span, 'from' | 'to'>): void => {
    if (from !== undefined) spans.push({ ...span, from, to: span.isUnfinished ? axis.to : Math.max(from, to ?? from) });
  };
  const { causes } = triageSession(session);
  const causeTaskIds = new Set(causes.map(({ taskId }) => taskId));

  let previousEnd = axis.from;
  for (const [index, turn] of session.turns.entries()) {
    const from = getPosition(turn.startedAt, turn.line) ?? previousEnd;
    const to = getPosition(turn.endedAt, session.turns[index + 1]?.line ?? axis.to);
    const duration = isTimeAxis && to !== undefined && to > from && formatDuration(to - from);
    addSpan(from, to, {
      kind: 'turn',
      label: `Turn ${index + 1} (${joinNonEmpty([ENDING_LABELS[turn.ending], duration], ' after ')})`,
      isProblem: false,
      isUnfinished: turn.ending === 'open',
      line: turn.line,
    });
    previousEnd = to ?? from;
  }
  for (const task of session.tasks) {
    // Some formats timestamp only a few record types, and a task can start before the first of them.
    addSpan(getPosition(task.startedAt, task.line) ?? axis.from, getPosition(task.endedAt), {
      kind: 'task',
      label: `Task ${task.id} (${describeTaskState(task)})`,
      isProblem: causeTaskIds.has(task.id),
      isUnfinished: task.status === 'running',
      line: task.line,
      task,
    });
  }
  for (const { from, to } of session.deadTime) {
    const label = `${formatDuration(Date.parse(to) - Date.parse(from))} lost`;
    addSpan(getPosition(from), getPosition(to), { kind: 'dead', label, isProblem: true });
  }
  for (const finding of session.findings.filter((finding) => !isHazard(finding))) {
    const { rule, resolved, at, line } = finding;
    addSpan(getPosition(at, line), undefined, {
      kind: 'finding',
      label: resolved ? `${rule}, resolved` : rule,
      isProblem: !resolved,
      line,
    });
  }
  for (const { at, message } of session.actions)
    addSpan(getPosition(at), undefined, { kind: 'action', label: message, isProblem: false });
  return spans;
}

const ENDING_LABELS: Record<TurnReport['ending'], string> = {
  open: 'still open',
  finished: 'finished',
  waiting: 'ended in a wait',
  failed: 'failed',
  interrupted: 'interrupted',
};

const toEpochMs = (iso: string | undefined): number | undefined => (iso === undefined ? undefined : Date.parse(iso));

function getExtent(values: (number | undefined)[]): { from: number; to: number } | undefined {
  const definedValues = values.filter((value) => value !== undefined);
  if (definedValues.length === 0) return undefined;
  return { from: definedValues.reduce((a, b) => Math.min(a, b)), to: definedValues.reduce((a, b) => Math.max(a, b)) };
}
