import { existsSync } from 'node:fs';
import { basename } from 'node:path';
import { UsageError } from '../../core/usage-error.js';
import { isAlive } from '../../process/table.js';
import type { DamagedJob, JobScope, JobStatus } from '../job.js';
import { getNameDirectory, listSubdirectories } from './directories.js';
import { findProject } from './project.js';
import type { JobState } from './state.js';
import { getStatePath, readState } from './state-file.js';

export interface StoredJob {
  directory: string;
  state: JobState;
  /** `state.status`, or `lost`. */
  status: JobStatus;
  /** True if the runner is alive and has a result or callback status to write. */
  hasActiveRunner: boolean;
}

export function requireJob(name: string, { cwd }: JobScope): StoredJob {
  const project = findProject(cwd);
  const job = findJob(getNameDirectory(project, name));
  if (!job)
    throw new UsageError(`no job "${name}" in ${project}; \`stuckwatch job list --all-projects\` shows every job`);
  return job;
}

/** Like `loadJob`, but throws `UsageError` for a damaged job. */
export function findJob(nameDirectory: string): StoredJob | undefined {
  const job = loadJob(nameDirectory);
  if (!job || 'state' in job) return job;
  throw new UsageError(`cannot open ${job.file}: ${job.problem}. Use another name, or move ${nameDirectory} away`);
}

/** Loads the job in `nameDirectory` and reconciles its status with the process table. */
export function loadJob(nameDirectory: string): StoredJob | DamagedJob | undefined {
  for (;;) {
    let directory: string | undefined;
    try {
      [directory] = listSubdirectories(nameDirectory);
      return directory === undefined ? undefined : readReconciledJob(directory);
    } catch (error) {
      // The job was replaced or cleaned during the read.
      if (directory !== undefined && !existsSync(directory)) continue;
      const { code, message } = error as NodeJS.ErrnoException;
      const problem = code === 'ENOENT' ? 'it is missing' : code ? `it cannot be read (${code})` : message;
      return { name: basename(nameDirectory), file: directory ? getStatePath(directory) : nameDirectory, problem };
    }
  }
}

function readReconciledJob(directory: string): StoredJob {
  const initialState = readState(directory);
  const needsRunner = initialState.status === 'running' || initialState.callback?.status === 'pending';
  if (!needsRunner) return { directory, state: initialState, status: initialState.status, hasActiveRunner: false };
  if (isAlive(initialState.runner))
    return { directory, state: initialState, status: initialState.status, hasActiveRunner: true };
  // The runner may have written its result and exited since the first read.
  const state = readState(directory);
  return { directory, state, status: state.status === 'running' ? 'lost' : state.status, hasActiveRunner: false };
}
