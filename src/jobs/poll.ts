import type { Duration } from '../core/duration.js';
import { parseDurationOption } from '../core/usage-error.js';
import { describeJob } from './describe.js';
import type { Job, JobScope, ReadinessOptions } from './job.js';
import { readLogDelta } from './log/delta.js';
import { JOB_DEFAULTS, parseSizeOption, type Size } from './options.js';
import { createReadinessCheck } from './readiness.js';
import { requireJob } from './store/load.js';
import { waitForJobEnd } from './wait.js';

export interface PollJobOptions extends JobScope, ReadinessOptions {
  /** The longest wait. Default 25s. */
  wait?: Duration | undefined;
  /** The most characters of output to return. Default 4KB. */
  maxOutput?: Size | undefined;
  /** Rejects the poll without consuming its output. */
  signal?: AbortSignal | undefined;
}

export interface PolledJob extends Job {
  /** Output that no earlier poll returned, truncated from the start. Masked and safe to print. */
  output: string;
  /** The number of unread bytes before `output` that were omitted. */
  omittedBytes: number;
  /** Set if `untilPort` or `untilOutput` was given. False for a job that has ended without success. */
  ready?: boolean;
}

/** Returns as soon as the job has ended or is ready, and otherwise after `wait`. */
export async function pollJob(name: string, options: PollJobOptions = {}): Promise<PolledJob> {
  const waitMs = parseDurationOption('--wait', options.wait ?? JOB_DEFAULTS.wait);
  const maxLength = parseSizeOption('--max-output', options.maxOutput ?? JOB_DEFAULTS.maxOutput, 0, '1MB');
  const isReady = createReadinessCheck(options);
  const job =
    (await waitForJobEnd(requireJob(name, options), waitMs, { signal: options.signal, isReady })) ??
    requireJob(name, options);
  options.signal?.throwIfAborted();
  const readiness = isReady && { ready: isReady(job) };
  const delta = readLogDelta(job.directory, job.status !== 'running', maxLength);
  return { ...describeJob(job), ...delta, ...readiness };
}
