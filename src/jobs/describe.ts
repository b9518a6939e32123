import { statSync } from 'node:fs';
import type { Job, JobCallback } from './job.js';
import { readLatestProgress } from './log/progress.js';
import { getSegmentPath, listSegments } from './log/segments.js';
import { findJobProcesses } from './processes.js';
import type { StoredJob } from './store/load.js';
import { getStatePath } from './store/state-file.js';

/** Adds live progress and surviving processes to `summarizeJob`. The state was masked when it was written. */
export function describeJob(stored: StoredJob): Job {
  const job = summarizeJob(stored);
  const progress = stored.state.status === 'running' ? readLatestProgress(stored.directory) : undefined;
  const survivors = stored.status === 'running' ? [] : findJobProcesses(stored).map(({ pid }) => pid);
  return { ...job, progress: progress ?? job.progress, ...(survivors.length > 0 && { survivors }) };
}

/** Uses only the stored state, so it is cheap enough for long lists. */
export function summarizeJob(stored: StoredJob): Job {
  const { directory, state, status } = stored;
  const { name, id, command, cwd, project, startedAt, timeoutMs, agent } = state;
  const endedState = state.status === 'running' ? undefined : state;
  const endedAt = status === 'lost' ? getLastModifiedTime(directory) : endedState?.endedAt;
  const reason = status === 'lost' ? 'its runner was killed, or the machine restarted' : endedState?.reason;
  return {
    name,
    id,
    status,
    exitCode: 'exitCode' in state ? state.exitCode : null,
    signal: 'signal' in state ? state.signal : null,
    ...(reason && { reason }),
    command,
    cwd,
    project,
    startedAt,
    ...(endedAt && { endedAt }),
    elapsedMs: Math.max(0, (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt)),
    timeoutMs,
    progress: state.progress ?? null,
    ...(status === 'running' && state.root && { pid: state.root.pid }),
    ...(status === 'running' && { runnerPid: state.runner.pid }),
    ...(endedState && endedState.stopped.length > 0 && { stopped: endedState.stopped }),
    log: { path: getSegmentPath(directory, 0), ...endedState?.log },
    ...(agent && { agent }),
    ...(state.callback && { callback: getCallbackStatus(state.callback, stored) }),
  };
}

function getCallbackStatus(callback: JobCallback, { hasActiveRunner }: StoredJob): JobCallback {
  const isAbandoned = callback.status === 'pending' && !hasActiveRunner;
  return isAbandoned ? { ...callback, status: 'failed', error: 'the runner ended before it had posted' } : callback;
}

function getLastModifiedTime(directory: string): string {
  const paths = [getStatePath(directory), ...listSegments(directory).map(({ path }) => path)];
  const times = paths.map((path) => statSync(path, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  return new Date(Math.max(...times) || Date.now()).toISOString();
}
