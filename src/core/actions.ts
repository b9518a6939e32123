import type { RuleId } from './findings.js';

/** What `run` may do about a stuck run. */
export const MODES = ['report', 'kill', 'restart', 'abort'] as const;
export type Mode = (typeof MODES)[number];

export const ACTION_TYPES = ['stop-task', 'stop-processes', 'end-run', 'resume'] as const;

/** An action that stuckwatch performed on a run. */
export interface Action {
  type: (typeof ACTION_TYPES)[number];
  /** ISO 8601. */
  at: string;
  message: string;
  rule?: RuleId;
  taskId?: string;
  callId?: string;
  /** Pids that were signalled and confirmed to have exited. */
  stopped?: number[];
  /** Pids that could not be terminated. */
  survivors?: number[];
}
