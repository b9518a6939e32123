// Text fragments shared by all formats. Transcript text is not escaped here.
import type { Action } from '../../core/actions.js';
import { formatDuration } from '../../core/duration.js';
import type { Finding, Loss } from '../../core/findings.js';
import { isCostAtRisk, type RunSummary, type SessionReport, type TaskReport } from '../../core/report.js';

/** Avoids `toLocaleString`, whose first call loads locale data and takes longer than a small scan. */
export const formatCount = (count: number): string => String(count).replace(/\B(?=(\d{3})+$)/g, ',');

export const formatCountWithNoun = (count: number, noun: string): string =>
  `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function formatCost(usd: number, estimated: boolean): string {
  if (usd < 0.005) return 'under $0.01';
  return `${estimated ? 'about ' : ''}$${usd.toFixed(2)}`;
}

function formatTokens(tokens: number): string {
  if (tokens < 10_000) return formatCount(Math.round(tokens));
  if (tokens < 999_500) return `${Math.round(tokens / 1000)}k`;
  return tokens < 999_950_000 ? `${(tokens / 1e6).toFixed(1)}M` : `${(tokens / 1e9).toFixed(1)}B`;
}

/**
 * Such as `2h10m, about $3.20, 1.2M tokens`, omitting unknown and negligible values.
 */
export function describeAmounts({ ms = 0, costUsd, tokens }: Loss = {}, estimated = true): string {
  return joinNonEmpty(
    [
      ms >= 1000 && formatDuration(ms),
      costUsd && formatCost(costUsd, estimated),
      tokens && `${formatTokens(tokens)} tokens`,
    ],
    ', ',
  );
}

export const getLossLabel = ({ verdict }: SessionReport): string => (isCostAtRisk(verdict) ? 'at risk' : 'lost');

export const capitalize = (text: string): string => text.charAt(0).toUpperCase() + text.slice(1);

export function joinNonEmpty(parts: (string | 0 | false | null | undefined)[], separator: string): string {
  return parts.filter(Boolean).join(separator);
}

function getDurationMs({ startedAt, endedAt }: { startedAt?: string; endedAt?: string }): number | undefined {
  return startedAt && endedAt ? Math.max(0, Date.parse(endedAt) - Date.parse(startedAt)) : undefined;
}

/** `2026-05-01 22:14:07 UTC`: a report is often read in another time zone than it was written in. */
export const formatTime = (iso: string): string => iso.replace(/T(\d\d:\d\d:\d\d).*Z$/, ' $1 UTC');

export const formatLocation = (file: string, line: number | undefined): string => (line ? `${file}:${line}` : file);

/** Formats the session's total duration, cost and tokens. */
export const describeUsage = (session: SessionReport): string =>
  describeAmounts({ ms: getDurationMs(session), ...session.usage }, session.usage.estimated === true);

/** An estimate, unless it is the whole cost that the agent reported. */
export const describeLoss = ({ lost, usage }: SessionReport): string =>
  describeAmounts(lost, usage.estimated === true || lost.costUsd !== usage.costUsd);

export function describeAgent({ agent, agentVersion, model }: SessionReport): string {
  return joinNonEmpty([joinNonEmpty([agent, agentVersion], ' '), model], ', ');
}

export const BOUND_LABELS = { none: 'no bound', deadline: 'has a deadline', work: 'expected to finish' };
const STATUS_LABELS: Partial<Record<TaskReport['status'], string>> = {
  running: 'still running',
  unknown: 'end not shown in the log',
  killed: 'killed by the CLI',
};

/** `still running, no bound`. */
export function describeTaskState(task: TaskReport): string {
  const ms = getDurationMs(task);
  const showBound = task.bound === 'none' || task.status === 'running';
  return joinNonEmpty(
    [
      (STATUS_LABELS[task.status] ?? task.status) + (ms ? ` after ${formatDuration(ms)}` : ''),
      showBound && BOUND_LABELS[task.bound],
    ],
    ', ',
  );
}

/** `b1 · Wait for CI · still running, no bound`. A task that was given no description has its command as one. */
export function describeSubject({ taskId }: Finding, task: TaskReport | undefined): string {
  const description = task?.description !== task?.command && task?.description;
  return joinNonEmpty([taskId, description, task && describeTaskState(task)], ' · ');
}

export const getTaskTitle = (task: TaskReport): string => task.command ?? task.description ?? `${task.kind} task`;

export function describeProcess({ pid, ports = [] }: Finding): string {
  return joinNonEmpty([pid && `pid ${pid}`, ...ports.map((port) => `port ${port}`)], ', ');
}

export function describeAction({ message, survivors = [] }: Action): string {
  return survivors.length > 0 ? `${message} (still alive: pid ${survivors.join(', ')})` : message;
}

/** Keeps about `maxLength` characters from the start and end of `message`, where agents state status and next steps. */
export function truncateMiddle(message: string, maxLength: number): string {
  const text = message.trim();
  if (text.length <= maxLength) return text;
  const start = text.slice(0, maxLength / 2).replace(/\s\S{0,30}$/, '');
  const end = text.slice(-maxLength / 2).replace(/^\S{0,30}\s/, '');
  return `${start} […] ${end}`.toWellFormed();
}

export function describeRun({
  exitCode,
  signal,
  attempts,
}: Pick<RunSummary, 'exitCode' | 'signal' | 'attempts'>): string {
  const ending = signal ? `ended by ${signal}` : exitCode === null ? 'no exit status' : `exit status ${exitCode}`;
  return attempts > 1 ? `${ending}, after ${attempts} attempts` : ending;
}

/** Returns the notices that limit confidence in the verdict. */
export function getCaveats({ skippedRecords, notices }: SessionReport): string[] {
  const skipped = `Skipped ${formatCountWithNoun(skippedRecords, 'broken or oversized record')}.`;
  const isExplained = notices.some((notice) => notice.startsWith('Skipped '));
  return skippedRecords > 0 && !isExplained ? [skipped, ...notices] : notices;
}

/** Returns the first `maxCount` items, and text that counts the omitted ones (empty if there are none). */
export function truncateList<T>(
  items: readonly T[],
  maxCount: number,
  noun: string,
): { visibleItems: T[]; overflowText: string } {
  const omittedCount = items.length - maxCount;
  return {
    visibleItems: items.slice(0, maxCount),
    overflowText: omittedCount > 0 ? `… and ${formatCountWithNoun(omittedCount, `more ${noun}`)}` : '',
  };
}
