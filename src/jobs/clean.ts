import type { Duration } from '../core/duration.js';
import { parseDurationOption } from '../core/usage-error.js';
import { summarizeJob } from './describe.js';
import type { DamagedJob, ListJobsOptions } from './job.js';
import { findJobProcesses } from './processes.js';
import { selectJobs, selectProjectDirectories } from './select.js';
import { removeJobDirectory, removeStaleTempDirectories } from './store/directories.js';
import { requireJob, type StoredJob } from './store/load.js';

export interface CleanJobsOptions extends ListJobsOptions {
  /** Only these. Default: every job that has ended. */
  names?: readonly string[] | undefined;
  /** Only jobs that ended at least this long ago. */
  olderThan?: Duration | undefined;
}

export interface CleanedJobs {
  removed: string[];
  kept: { name: string; reason: string }[];
  damaged: DamagedJob[];
}

/** Deletes the state and log of ended jobs, except damaged jobs and those with live processes. */
export async function cleanJobs(options: CleanJobsOptions = {}): Promise<CleanedJobs> {
  const { names = [] } = options;
  const ageMs = parseDurationOption('--older-than', options.olderThan ?? 0);
  const selectedDirectories = new Set(names.map((name) => requireJob(name, options).directory));
  const { jobs, damaged } = selectJobs(options);
  const result: CleanedJobs = { removed: [], kept: [], damaged: selectedDirectories.size > 0 ? [] : damaged };
  for (const job of jobs) {
    if (selectedDirectories.size > 0 && !selectedDirectories.has(job.directory)) continue;
    const { name, endedAt } = summarizeJob(job);
    if (ageMs > 0 && endedAt && Date.now() - Date.parse(endedAt) < ageMs) continue;
    const reason = getKeepReason(job);
    if (reason) result.kept.push({ name, reason });
    else if (removeJobDirectory(job.directory)) result.removed.push(name);
  }
  for (const directory of selectProjectDirectories(options)) removeStaleTempDirectories(directory);
  return result;
}

function getKeepReason(job: StoredJob): string | undefined {
  if (job.status === 'running') return 'it is running';
  const pids = findJobProcesses(job).map(({ pid }) => pid);
  return pids.length > 0 ? `its processes are still alive (${pids.join(', ')}); stop it first` : undefined;
}
