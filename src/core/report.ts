import type { Action } from './actions.js';
import type { AgentError, TaskEndStatus, TaskKind } from './events.js';
import type { Finding, Loss } from './findings.js';

/** Worst first. */
export const VERDICTS = ['stuck', 'abandoned', 'blocked', 'leftovers', 'failed', 'unknown', 'open', 'clean'] as const;
export type Verdict = (typeof VERDICTS)[number];

/** The work was left undone, although the agent reported no error. */
export const UNFINISHED_VERDICTS: readonly Verdict[] = ['stuck', 'abandoned', 'blocked'];

export const isProblemVerdict = (verdict: Verdict): boolean => VERDICTS.indexOf(verdict) <= VERDICTS.indexOf('failed');

/** True if the run ended without delivering its work, so that what it spent may have been for nothing. */
export const isCostAtRisk = (verdict: Verdict): boolean => verdict === 'abandoned' || verdict === 'blocked';

export const getWorstVerdict = (verdicts: readonly Verdict[]): Verdict =>
  VERDICTS.find((verdict) => verdicts.includes(verdict)) ?? 'unknown';

/** `none`: an unbounded loop or an endless command. `work`: presumed to end by itself. */
export type TaskBound = 'none' | 'deadline' | 'work';

// Every time in a report is ISO 8601, and is absent when the log has none.

export interface TaskReport {
  id: string;
  kind: TaskKind;
  /** `unknown`: the format cannot show whether it ended. */
  status: 'running' | 'unknown' | TaskEndStatus;
  bound: TaskBound;
  command?: string;
  description?: string;
  line?: number;
  startedAt?: string;
  endedAt?: string;
}

export interface TurnReport {
  line?: number;
  startedAt?: string;
  endedAt?: string;
  /** How it ended; `open` if it has not. */
  ending: 'open' | 'finished' | 'waiting' | 'failed' | 'interrupted';
}

export interface SessionReport {
  file: string;
  sessionId: string | null;
  agent: string | null;
  verdict: Verdict;
  /** The verdict's reason, in one sentence. */
  reason: string;
  agentVersion?: string;
  model?: string;
  startedAt?: string;
  endedAt?: string;
  finalMessage?: { text: string; passive: boolean; line?: number };
  error?: AgentError;
  turns: TurnReport[];
  /** Background tasks only. */
  tasks: TaskReport[];
  findings: Finding[];
  actions: Action[];
  /** Totals of the session. `estimated`: part of the cost is computed from list prices, not reported by the agent. */
  usage: { tokens: number; costUsd?: number; estimated?: true };
  lost: Loss;
  /** The spans that make up `lost.ms`. */
  deadTime: { from: string; to: string }[];
  /** Number of malformed or oversized records in the file. */
  skippedRecords: number;
  /** Limitations of the input, such as a truncated last line. */
  notices: string[];
  /** The file could not be read; `reason` says why. */
  unreadable?: true;
  /** Matches the log with a recorded run: a hash over its prompts, messages and calls, and the time of the last one. */
  checkpoint?: { digest: string; at?: string };
}

export interface SparedProcess {
  pid: number;
  command: string;
}

/** Data that only `run` reports. */
export interface RunSummary {
  exitCode: number | null;
  signal: string | null;
  attempts: number;
  containment: 'subreaper' | 'markers';
  /** Durable jobs that the agent started and that are still running. */
  jobs: { name: string; pid: number }[];
  /** Processes that the final cleanup left running, other than jobs. Absent if there are none. */
  spared?: SparedProcess[];
}

export interface Report {
  version: 1;
  sessions: SessionReport[];
  run?: RunSummary;
}
