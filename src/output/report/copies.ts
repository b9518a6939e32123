// One run can be in several logs: its output stream, its session file, and copies of either.
import { isProblemVerdict, type SessionReport } from '../../core/report.js';
import { addLosses } from './losses.js';

export interface DistinctSessions {
  /** One report for each run, with a notice for each of its copies. */
  sessions: SessionReport[];
  usage: SessionReport['usage'];
}

export function mergeCopies(reports: readonly SessionReport[]): DistinctSessions {
  const groups = Map.groupBy(reports, ({ agent, sessionId }, index) => (sessionId ? `${agent} ${sessionId}` : index));
  const merged = [...groups.values()].map(mergeReportsOfSession);
  const usages = merged.flatMap(({ usages }) => usages);
  const { tokens, costUsd } = addLosses(usages);
  return {
    sessions: merged.flatMap(({ sessions }) => sessions),
    usage: { tokens, costUsd, estimated: usages.some(({ estimated }) => estimated) || undefined },
  };
}

/** `reports` share a session id. A resumed session has several runs, which are not copies of each other. */
function mergeReportsOfSession(reports: SessionReport[]): {
  sessions: SessionReport[];
  usages: SessionReport['usage'][];
} {
  if (reports.length === 1) return { sessions: reports, usages: reports.map(({ usage }) => usage) };
  const sessions: SessionReport[] = [];
  for (const report of reports.toSorted(compareByPreference)) {
    const original = sessions.find((session) => isSameRun(session, report));
    if (original) original.notices.push(`The same run is in ${report.file}, with the verdict ${report.verdict}.`);
    else sessions.push({ ...report, notices: [...report.notices] });
  }
  // A session file also covers runs whose streams are not among `reports`.
  const usages = sessions.map(({ usage }) => usage);
  const largest = reports.reduce((a, b) => (b.usage.tokens > a.usage.tokens ? b : a)).usage;
  return { sessions, usages: largest.tokens > addLosses(usages).tokens ? [largest] : usages };
}

function isSameRun(a: SessionReport, b: SessionReport): boolean {
  if (a.file === b.file) return false;
  if (a.startedAt && a.endedAt && b.startedAt && b.endedAt) return a.startedAt <= b.endedAt && b.startedAt <= a.endedAt;
  // Only streams lack times. One is part of its session file; two are copies only if their content is equal.
  if (a.startedAt || b.startedAt) return true;
  return a.usage.tokens === b.usage.tokens && a.reason === b.reason && a.finalMessage?.text === b.finalMessage?.text;
}

/** Most significant first. A problem that only one copy shows must not be hidden by another copy. */
const PREFERENCE_KEYS: ((report: SessionReport) => number | boolean)[] = [
  ({ verdict }) => isProblemVerdict(verdict),
  ({ verdict }) => verdict !== 'open' && verdict !== 'unknown',
  ({ error }) => error !== undefined && error.kind !== 'api' && error.kind !== 'other',
  ({ usage }) => usage.costUsd !== undefined,
  ({ usage }) => !usage.estimated,
  ({ usage }) => usage.tokens,
];

const compareByPreference = (a: SessionReport, b: SessionReport): number =>
  PREFERENCE_KEYS.reduce((order, getKey) => order || Number(getKey(b)) - Number(getKey(a)), 0);
