import type { Duration } from '../core/duration.js';
import { parseDurationOption } from '../core/usage-error.js';
import { signalProcess, stopProcesses } from '../process/stop.js';
import { readProcess } from '../process/table.js';
import { describeJob } from './describe.js';
import { createEndedState } from './ended-state.js';
import type { Job, JobScope } from './job.js';
import { stopJobProcesses } from './processes.js';
import { ignoreEnoent } from './store/directories.js';
import { requireJob, type StoredJob } from './store/load.js';
import { writeState } from './store/state-file.js';
import { requestStop } from './store/stop-request.js';
import { waitForJobEnd } from './wait.js';

export interface StopJobOptions extends JobScope {
  /** From TERM to KILL. Default: as the job was started. */
  grace?: Duration | undefined;
}

export interface StoppedJob extends Job {
  stopped: number[];
  /** Empty if every process is confirmed to have exited. */
  survivors: number[];
}

/** Time allowed after `graceMs` for the runner to send SIGKILL, drain output and write the result. */
const RUNNER_EXIT_TIMEOUT_MS = 10_000;

/** Terminates a job's process tree, or the remaining processes of a lost job. An ended job keeps its status. */
export async function stopJob(name: string, options: StopJobOptions = {}): Promise<StoppedJob> {
  const initialJob = requireJob(name, options);
  const graceMs = parseDurationOption('--grace', options.grace ?? initialJob.state.graceMs);
  const job = initialJob.status === 'running' ? await stopRunner(initialJob, graceMs) : initialJob;
  const stopResult = await stopJobProcesses(job, graceMs);

  let finalJob = job;
  if (initialJob.status === 'running' && job.state.status === 'running') {
    const state = createEndedState(job.directory, job.state, { status: 'stopped' }, stopResult);
    ignoreEnoent(() => writeState(job.directory, state), undefined);
    finalJob = { ...job, state, status: state.status, hasActiveRunner: false };
  }
  const described = describeJob(finalJob);
  const stopped = new Set([...(described.stopped ?? []), ...stopResult.stopped.map(({ pid }) => pid)]);
  return { ...described, stopped: [...stopped], survivors: stopResult.survivors.map(({ pid }) => pid) };
}

/** Sends a stop request first, because the runner tracks the tree most reliably. Kills the runner only on timeout. */
async function stopRunner(job: StoredJob, graceMs: number): Promise<StoredJob> {
  const { runner } = job.state;
  try {
    requestStop(job.directory, graceMs);
  } catch {
    signalProcess(runner, 'SIGTERM');
  }
  signalProcess(runner, 'SIGCONT');
  const latest = (await waitForJobEnd(job, graceMs + RUNNER_EXIT_TIMEOUT_MS)) ?? { ...job, status: 'lost' };
  if (latest.status !== 'running') return latest;

  const unresponsiveRunner = readProcess(runner.pid);
  const { survivors } = await stopProcesses(
    () => (unresponsiveRunner?.startTime === runner.startTime ? [unresponsiveRunner] : []),
    0,
  );
  if (survivors.length > 0)
    throw new Error(`the job's runner (pid ${runner.pid}) is unresponsive and survived SIGKILL`);
  // The runner may have written a result just before it was killed.
  return (await waitForJobEnd(latest, 1)) ?? latest;
}
