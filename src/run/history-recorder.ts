import { resolve } from 'node:path';
import type { Finding } from '../core/findings.js';
import { getWorstVerdict, type RunSummary, type SessionReport } from '../core/report.js';
import { formatMaskedCommand, maskSecrets, truncateText } from '../output/masking/safe-text.js';
import { readProcess } from '../process/table.js';
import { createRunId, HISTORY_VERSION, pruneHistory, writeRunRecord } from '../storage/history.js';
import type { RunRecord, SessionRecord } from '../storage/history-record.js';

/** Also delays the first write, which then does not compete with the agent's start. */
const MIN_UPDATE_DELAY_MS = 250;
const MAX_UPDATE_DELAY_MS = 60_000;
const MAX_TEXT_LENGTH = 1000;
const MAX_LIST_LENGTH = 20;
const MAX_SESSIONS_JSON_LENGTH = 256 * 1024;

export interface HistoryRecorderOptions {
  argv: readonly string[];
  cwd: string | undefined;
  mode: string;
  getSessions(): SessionReport[];
  /** Called for the first failed write only. */
  onError(message: string): void;
}

/** Keeps the history record of one run up to date, so that a killed wrapper leaves its last state. Never throws. */
export class HistoryRecorder {
  readonly #options: HistoryRecorderOptions;
  readonly #startedAt = new Date();
  readonly #id = createRunId(this.#startedAt);
  #timer: NodeJS.Timeout | undefined;
  #delayMs = 0;
  #hasPruned = false;
  #hasFailed = false;
  #isClosed = false;

  constructor(options: HistoryRecorderOptions) {
    this.#options = options;
    this.requestUpdate();
  }

  /** Schedules a write. Later writes follow at growing intervals. */
  requestUpdate(): void {
    if (this.#delayMs !== MIN_UPDATE_DELAY_MS) this.#scheduleUpdate(MIN_UPDATE_DELAY_MS);
  }

  /** Writes the final record. Without `summary` the run has failed to start or has thrown. */
  close(summary: Pick<RunSummary, 'exitCode' | 'signal'> | undefined): void {
    this.#isClosed = true;
    clearTimeout(this.#timer);
    this.#write(summary);
  }

  #scheduleUpdate(delayMs: number): void {
    if (this.#isClosed) return;
    clearTimeout(this.#timer);
    this.#delayMs = delayMs;
    this.#timer = setTimeout(() => {
      this.#scheduleUpdate(Math.min(delayMs * 4, MAX_UPDATE_DELAY_MS));
      this.#write(undefined);
    }, delayMs).unref();
  }

  #write(summary: Pick<RunSummary, 'exitCode' | 'signal'> | undefined): void {
    try {
      writeRunRecord(this.#createRecord(summary));
      if (!this.#hasPruned) pruneHistory();
      this.#hasPruned = true;
    } catch (error) {
      if (this.#hasFailed) return;
      this.#hasFailed = true;
      this.#options.onError(`Cannot update the run history (--no-history turns it off): ${(error as Error).message}`);
    }
  }

  #createRecord(summary: Pick<RunSummary, 'exitCode' | 'signal'> | undefined): RunRecord {
    const { argv, cwd, mode, getSessions } = this.#options;
    const reports = getSessions();
    const sessions = selectLatestSessions(reports);
    const sumOver = (getValue: (report: SessionReport) => number | undefined): number =>
      reports.reduce((sum, report) => sum + (getValue(report) ?? 0), 0);
    return {
      version: HISTORY_VERSION,
      id: this.#id,
      status: this.#isClosed ? 'ended' : 'running',
      wrapper: { pid: process.pid, startTime: readProcess(process.pid)?.startTime ?? 0 },
      command: truncateText(formatMaskedCommand(argv), MAX_TEXT_LENGTH),
      cwd: maskSecrets(resolve(cwd ?? '.')),
      mode,
      startedAt: this.#startedAt.toISOString(),
      updatedAt: new Date().toISOString(),
      exitCode: summary?.exitCode ?? null,
      signal: summary?.signal ?? null,
      attempts: 1 + sumOver(({ actions }) => actions.filter(({ type }) => type === 'resume').length),
      verdict: getWorstVerdict(reports.map(({ verdict }) => verdict)),
      usage: {
        tokens: sumOver(({ usage }) => usage.tokens),
        costUsd: Number(sumOver(({ usage }) => usage.costUsd).toFixed(6)) || undefined,
        estimated: reports.some(({ usage }) => usage.estimated) || undefined,
      },
      sessions,
      omittedSessionCount: reports.length - sessions.length,
    };
  }
}

function selectLatestSessions(reports: readonly SessionReport[]): SessionRecord[] {
  const sessions: SessionRecord[] = [];
  let jsonLength = 0;
  for (const report of reports.toReversed()) {
    const session = toSessionRecord(report);
    jsonLength += JSON.stringify(session).length;
    if (jsonLength > MAX_SESSIONS_JSON_LENGTH && sessions.length > 0) break;
    sessions.unshift(session);
  }
  return sessions;
}

/** The strings of a report are already masked, so they can be truncated. */
function toSessionRecord(report: SessionReport): SessionRecord {
  const { sessionId, agent, file, verdict, reason, findings, actions, usage, checkpoint, tasks } = report;
  const getPriority = ({ severity, resolved }: Finding): number => Number(!resolved) + Number(severity === 'error');
  return truncateDeep({
    ...{ sessionId, agent, file, verdict, reason, usage },
    // An incomplete replacement command is unusable.
    findings: findings
      .toSorted((a, b) => getPriority(b) - getPriority(a))
      .map((finding) =>
        (finding.replacement?.length ?? 0) > MAX_TEXT_LENGTH ? { ...finding, replacement: undefined } : finding,
      ),
    actions: actions.slice(-MAX_LIST_LENGTH),
    digest: checkpoint?.digest,
    stoppedTaskIds: tasks.flatMap(({ id, status }) => (status === 'stopped' ? id : [])).slice(-MAX_LIST_LENGTH),
  });
}

function truncateDeep<T>(value: T): T {
  if (typeof value === 'string') return truncateText(value, MAX_TEXT_LENGTH) as T;
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.slice(0, MAX_LIST_LENGTH).map(truncateDeep) as T;
  return Object.fromEntries(Object.entries(value).map(([key, member]) => [key, truncateDeep(member)])) as T;
}
