// Agents pay tokens for this output, so empty fields are omitted.
import { formatDuration } from '../../core/duration.js';
import type {
  CleanedJobs,
  DamagedJob,
  Job,
  JobDebug,
  JobList,
  JobProcess,
  PolledJob,
  StartedJob,
  StoppedJob,
  VerifiedJob,
} from '../../jobs/index.js';
import { truncateText } from '../../output/masking/safe-text.js';
import { describeAmounts, formatCount, formatTime, joinNonEmpty } from '../../output/report/phrases.js';

export function formatStartResult(job: StartedJob, pollCommand = `stuckwatch job poll ${job.name}`): string[] {
  const headline = job.attached ? `Attached to ${job.name}, already running in ${job.cwd}.` : `Started ${job.name}.`;
  return [
    ...formatPidLine('Stopped the remaining processes of its lost run', job.replaced),
    `${headline} Wait for it with: ${pollCommand}`,
  ];
}

export function formatPollResult(job: PolledJob): string[] {
  const omissionNotice = `[${formatCount(job.omittedBytes)} earlier bytes left out; see: stuckwatch job log ${job.name} --tail 200]`;
  return [...(job.omittedBytes > 0 ? [omissionNotice] : []), ...toOutputLines(job.output), ...formatSummary(job)];
}

export function formatJobStatus(job: Job): string[] {
  const { callback } = job;
  const fields = [
    ['command', job.command],
    ['cwd', job.cwd],
    ['started', formatTime(job.startedAt)],
    ['pid', job.runnerPid && joinNonEmpty([job.pid?.toString(), `runner ${job.runnerPid}`], ', ')],
    ['log', job.log.path],
    ['callback', callback && joinNonEmpty([callback.origin, callback.status, callback.error], ', ')],
  ];
  return [
    ...formatSummary(job),
    ...formatTable(fields.filter(([, value]) => value).map((row) => ['', ...row.map(String)])),
  ];
}

export const formatStopResult = (job: StoppedJob): string[] => formatSummary(job);

export function formatJobList({ jobs, damaged }: JobList, withProject: boolean): string[] {
  const rows = jobs.map((job) => [
    job.name,
    job.status,
    String(job.exitCode ?? job.signal ?? '-'),
    formatDuration(job.elapsedMs),
    formatProgress(job) ?? '-',
    ...(withProject ? [job.project] : []),
    truncateText(job.command.replace(/\s+/g, ' '), 80),
  ]);
  const heading = ['NAME', 'STATUS', 'EXIT', 'TIME', 'PROGRESS', ...(withProject ? ['PROJECT'] : []), 'COMMAND'];
  const lines = [...(rows.length > 0 ? formatTable([heading, ...rows]) : []), ...damaged.map(formatDamagedJob)];
  return lines.length > 0 ? lines : ['No jobs.'];
}

export function formatCleanResult({ removed, kept, damaged }: CleanedJobs): string[] {
  return [
    removed.length > 0 ? `Removed ${removed.join(', ')}.` : 'Removed nothing.',
    ...kept.map(({ name, reason }) => `Kept ${name}: ${reason}.`),
    ...damaged.map(formatDamagedJob),
  ];
}

export function formatVerifyResult({ name, ok, checks }: VerifiedJob): string[] {
  const rows = checks.map((check) => ['', check.ok ? 'ok' : 'FAILED', check.check, check.message]);
  return [`${name}: ${ok ? 'passed' : 'failed'} verification`, ...formatTable(rows)];
}

export function formatDebugResult(job: JobDebug): string[] {
  const heading = ['PID', 'STATE', 'CPU', 'MEMORY', 'PORTS', 'COMMAND'];
  return [
    ...formatJobStatus(job),
    `  state    ${job.stateFile}`,
    '',
    ...(job.processes.length > 0
      ? formatTable([heading, ...buildProcessTreeRows(job.processes)])
      : ['No live processes.']),
    '',
    ...(job.output ? ['End of the log:', ...toOutputLines(job.output)] : ['No output.']),
  ];
}

export const toOutputLines = (output: string): string[] => (output === '' ? [] : [output.replace(/\n$/, '')]);

function formatSummary(job: Job & Pick<PolledJob, 'ready'>): string[] {
  const { agent, exitCode, signal } = job;
  const elapsed = `${job.status === 'running' ? 'for' : 'after'} ${formatDuration(job.elapsedMs)}`;
  const details = [
    exitCode !== null && `exit code ${exitCode}`,
    signal && `killed by ${signal}`,
    formatProgress(job),
    job.ready !== undefined && (job.ready ? 'ready' : 'not ready'),
  ];
  const headline = joinNonEmpty([`${job.name}: ${job.status} ${elapsed}`, ...details], ', ');
  const usage =
    agent &&
    joinNonEmpty(
      [agent.name, agent.model, agent.tokens && `${agent.estimated ? 'about ' : ''}${describeAmounts(agent)}`],
      ', ',
    );
  return [
    joinNonEmpty([headline, job.reason], ': '),
    ...(agent ? [`Agent (${usage}): ${agent.verdict}. ${agent.reason}`] : []),
    ...formatPidLine('Processes stopped', job.stopped),
    ...formatPidLine('Processes still alive', job.survivors),
    ...(job.log.error ? [`Some output could not be saved: ${job.log.error}`] : []),
  ];
}

function formatPidLine(label: string, pids: number[] = []): string[] {
  return pids.length > 0 ? [`${label}: ${truncateText(pids.join(', '), 200)}`] : [];
}

const formatProgress = ({ progress }: Job): string | undefined =>
  progress ? `[${progress.done}/${progress.total}]` : undefined;

const formatDamagedJob = ({ name, file, problem }: DamagedJob): string => `${name}: cannot open ${file}: ${problem}.`;

function buildProcessTreeRows(processes: JobProcess[]): string[][] {
  const children = new Map(processes.map(({ pid }) => [pid, [] as JobProcess[]]));
  const roots: JobProcess[] = [];
  for (const entry of processes) (children.get(entry.ppid) ?? roots).push(entry);
  const buildSubtreeRows = (
    { pid, state, cpuMs, rssBytes, ports, command }: JobProcess,
    indent: string,
  ): string[][] => [
    [
      `${pid}`,
      state,
      formatDuration(cpuMs),
      `${(rssBytes / 2 ** 20).toFixed(1)}MB`,
      ports.join() || '-',
      indent + command,
    ],
    ...(children.get(pid) ?? []).flatMap((child) => buildSubtreeRows(child, `${indent}  `)),
  ];
  return roots.flatMap((root) => buildSubtreeRows(root, ''));
}

export function formatTable(rows: string[][]): string[] {
  const widths = (rows[0] ?? []).map((_, column) =>
    rows.reduce((maxWidth, row) => Math.max(maxWidth, row[column]?.length ?? 0), 0),
  );
  const padCell = (cell: string, column: number): string =>
    column === widths.length - 1 ? cell : cell.padEnd(widths[column] ?? 0);
  return rows.map((row) => row.map(padCell).join('  '));
}
