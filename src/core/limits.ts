import type { Duration } from './duration.js';
import { parseDurationOption, UsageError } from './usage-error.js';

export const DEFAULT_DEADLINES = { maxWait: '45m', maxWork: '2h', stallTimeout: '15m', maxRepeats: 50 } as const;

export interface DeadlineOptions {
  /** How long an unbounded wait with no running producer may block the agent. */
  maxWait?: Duration | undefined;
  /** How long observed or presumed work postpones a deadline. */
  maxWork?: Duration | undefined;
  /** How long the agent may be inactive. */
  stallTimeout?: Duration | undefined;
  /** How many times in a row the agent may repeat itself with no pause and no work running. */
  maxRepeats?: number | undefined;
}

export interface Limits {
  maxWaitMs: number;
  maxWorkMs: number;
  stallMs: number;
  maxRepeatCount: number;
  /** How long the agent has to resume after its task was stopped. */
  resumeTimeoutMs: number;
}

export function resolveLimits(options: DeadlineOptions = {}): Limits {
  const maxRepeatCount = options.maxRepeats ?? DEFAULT_DEADLINES.maxRepeats;
  if (!Number.isInteger(maxRepeatCount) || maxRepeatCount < 1)
    throw new UsageError(`--max-repeats must be an integer >= 1, got ${maxRepeatCount}`);
  return {
    maxRepeatCount,
    maxWaitMs: parseDurationOption('--max-wait', options.maxWait ?? DEFAULT_DEADLINES.maxWait),
    maxWorkMs: parseDurationOption('--max-work', options.maxWork ?? DEFAULT_DEADLINES.maxWork),
    stallMs: parseDurationOption('--stall-timeout', options.stallTimeout ?? DEFAULT_DEADLINES.stallTimeout),
    // An agent resumes in under a second; the margin is for a loaded machine.
    resumeTimeoutMs: 10_000,
  };
}
