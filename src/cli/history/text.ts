import { sumLosses } from '../../analysis/loss-totals.js';
import { formatDuration } from '../../core/duration.js';
import { createUnknownReport } from '../../monitor/session-report.js';
import { toSingleLine } from '../../output/masking/safe-text.js';
import {
  describeAmounts,
  describeRun,
  formatCountWithNoun,
  formatTime,
  joinNonEmpty,
} from '../../output/report/phrases.js';
import { formatField, type TextOptions } from '../../output/report/terminal.js';
import { formatSessionDetails } from '../../output/report/text-session.js';
import type { RunRecord, SessionRecord } from '../../storage/history-record.js';
import { formatTable } from '../job/text.js';

/** `lost`: the wrapper died before it recorded the end of the run. */
export type RunEntry = Omit<RunRecord, 'status'> & { status: RunRecord['status'] | 'lost' };

export function formatRunList(runs: RunEntry[]): string[] {
  if (runs.length === 0) return ['No runs are recorded.'];
  const rows = runs.map((run) => [
    toSingleLine(run.id, 40),
    run.verdict,
    run.status === 'ended' ? toSingleLine(`${run.signal ?? run.exitCode ?? '-'}`, 12) : run.status,
    formatDuration(getDurationMs(run)),
    describeAmounts({ costUsd: run.usage.costUsd }, run.usage.estimated === true) || '-',
    toSingleLine(run.command, 80),
  ]);
  return formatTable([['RUN', 'VERDICT', 'EXIT', 'TIME', 'COST', 'COMMAND'], ...rows]);
}

export function formatRunDetails(run: RunEntry, options: TextOptions): string[] {
  const endings = { running: 'still running', lost: 'stuckwatch died before the run ended', ended: describeRun(run) };
  const amounts = describeAmounts({ ms: getDurationMs(run), ...run.usage }, run.usage.estimated === true);
  const fields = {
    command: run.command,
    directory: run.cwd,
    started: joinNonEmpty([formatTime(run.startedAt), `--on-stuck ${run.mode}`], ', '),
    result: joinNonEmpty([run.verdict, endings[run.status]], ', '),
    used: amounts,
    note: run.omittedSessionCount > 0 && `${formatCountWithNoun(run.omittedSessionCount, 'earlier session')} omitted`,
  };
  return [
    `run ${toSingleLine(run.id, 40)}`,
    ...Object.entries(fields).flatMap(([label, text]) => formatField(label, text ? [text] : [], 2, options)),
    ...run.sessions.flatMap((session) => ['', ...formatSession(session, options)]),
  ];
}

function formatSession(session: SessionRecord, options: TextOptions): string[] {
  const emptyReport = createUnknownReport({ file: session.file, skippedRecords: 0, notices: [] });
  return formatSessionDetails({ ...emptyReport, ...session, ...sumLosses(session.findings) }, options);
}

const getDurationMs = ({ startedAt, updatedAt, status }: RunEntry): number =>
  Math.max(0, (status === 'running' ? Date.now() : Date.parse(updatedAt)) - Date.parse(startedAt));
