import { createHash, randomUUID } from 'node:crypto';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { UsageError } from '../core/usage-error.js';
import { formatMaskedCommand, toSingleLine } from '../output/masking/safe-text.js';
import { describeJob, summarizeJob } from './describe.js';
import type { Job } from './job.js';
import { createCursor } from './log/cursor.js';
import { getSegmentPath } from './log/segments.js';
import { type JobSettings, resolveJobSettings, type StartJobOptions } from './options.js';
import { stopJobProcesses } from './processes.js';
import { launchRunner } from './runner/launch.js';
import { getNameDirectory, removeJobDirectory, tryCreateJobDirectory } from './store/directories.js';
import { findJob, type StoredJob } from './store/load.js';
import { findProject } from './store/project.js';
import { type RunningState, STATE_VERSION } from './store/state.js';
import { reserveResultSpace, writeState } from './store/state-file.js';

export interface StartedJob extends Job {
  /** The same command was already running under the name, and nothing new was started. */
  attached: boolean;
  /** Processes of the previous, lost job with this name, which were terminated first. */
  replaced?: number[];
}

/** Each lost race means that another caller's job began and ended meanwhile. */
const MAX_START_ATTEMPTS = 10;

/** Starts a command as a detached job and returns at once. */
export async function startJob(options: StartJobOptions): Promise<StartedJob> {
  const { name } = options;
  const project = findProject(options.cwd);
  const nameDirectory = getNameDirectory(project, name);
  const settings = resolveJobSettings(options);
  // Loading the agents would slow the start of every other job.
  if (settings.maxCost ?? settings.maxTokens) (await import('../monitor/launch.js')).assertLimitsEnforceable(options);
  const replaced: number[] = [];

  for (let attempt = 0; attempt < MAX_START_ATTEMPTS; attempt++) {
    const existingJob = findJob(nameDirectory);
    if (existingJob?.status === 'running') return attachToJob(existingJob, settings);
    if (existingJob) replaced.push(...(await removeEndedJob(existingJob, settings.graceMs)));

    const id = randomUUID();
    const directory = join(nameDirectory, id);
    const runner = await launchRunner(name, { ...settings, directory, env: { ...process.env, ...options.env } });
    try {
      const state = createInitialState({ id, name, project, runner: runner.identity }, settings);
      if (!tryCreateJobDirectory(directory, (stagingDirectory) => writeInitialFiles(stagingDirectory, state))) continue;
      const job = summarizeJob({ directory, state, status: 'running', hasActiveRunner: true });
      return { ...job, attached: false, ...(replaced.length > 0 && { replaced }) };
    } finally {
      runner.release();
    }
  }
  throw new UsageError(`cannot take the name "${name}": ${nameDirectory} holds files that are not a job's`);
}

function attachToJob(existingJob: StoredJob, { argv }: JobSettings): StartedJob {
  const { name, command, commandSha256 } = existingJob.state;
  if (commandSha256 === hashArgv(argv)) return { ...describeJob(existingJob), attached: true };
  throw new UsageError(
    `job "${name}" is running a different command (${toSingleLine(command, 200)}); use another name, or stop it first`,
  );
}

/** Releases the name of `endedJob`. First terminates its remaining processes, to prevent two running copies. */
async function removeEndedJob(endedJob: StoredJob, graceMs: number): Promise<number[]> {
  const { stopped, survivors } = await stopJobProcesses(endedJob, graceMs);
  if (survivors.length > 0) {
    const pids = survivors.map(({ pid }) => pid).join(', ');
    throw new UsageError(
      `job "${endedJob.state.name}" left processes that cannot be ended (${pids}); use another name`,
    );
  }
  removeJobDirectory(endedJob.directory);
  return stopped.map(({ pid }) => pid);
}

function createInitialState(
  job: Pick<RunningState, 'id' | 'name' | 'project' | 'runner'>,
  settings: JobSettings,
): RunningState {
  const { argv, cwd, timeoutMs, graceMs, callback } = settings;
  return {
    version: STATE_VERSION,
    status: 'running',
    ...job,
    command: formatMaskedCommand(argv),
    commandSha256: hashArgv(argv),
    cwd,
    startedAt: new Date().toISOString(),
    timeoutMs,
    graceMs,
    ...(callback && { callback: { origin: new URL(callback).origin, status: 'pending' } }),
  };
}

function writeInitialFiles(directory: string, state: RunningState): void {
  writeFileSync(getSegmentPath(directory, 0), '', { mode: 0o600 });
  createCursor(directory);
  reserveResultSpace(directory, state);
  writeState(directory, state);
}

const hashArgv = (argv: string[]): string => createHash('sha256').update(JSON.stringify(argv)).digest('hex');
