import { UsageError } from '../core/usage-error.js';
import { describeJob } from './describe.js';
import type { Job, JobScope } from './job.js';
import { readLogText } from './log/read.js';
import { requireJob } from './store/load.js';

export interface JobLogOptions extends JobScope {
  /** The number of trailing lines to return. */
  tail?: number | undefined;
}

export async function jobStatus(name: string, options: JobScope = {}): Promise<Job> {
  return describeJob(requireJob(name, options));
}

/** Returns the job with its retained output. Does not move the poll cursor. */
export async function jobLog(name: string, options: JobLogOptions = {}): Promise<Job & { output: string }> {
  const { tail } = options;
  if (tail !== undefined && !(Number.isInteger(tail) && tail >= 0))
    throw new UsageError(`--tail must be an integer >= 0, got ${tail}`);
  const job = requireJob(name, options);
  const output = readLogText(job.directory, job.status !== 'running', tail);
  return { ...describeJob(job), output };
}
