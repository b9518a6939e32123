import { type StopResult, stopProcesses } from '../process/stop.js';
import { getIdentityKey, type ProcessInfo, readProcess } from '../process/table.js';
import { createOwnedTree } from '../process/tree.js';
import type { StoredJob } from './store/load.js';

/** Returns the live processes that provably belong to `job`, excluding its runner. */
export function findJobProcesses(job: StoredJob): ProcessInfo[] {
  return createProcessFinder(job)();
}

export function stopJobProcesses(job: StoredJob, graceMs: number): Promise<StopResult> {
  return stopProcesses(createProcessFinder(job), graceMs);
}

function createProcessFinder({ state }: StoredJob): () => ProcessInfo[] {
  if (state.status !== 'running') {
    const survivorKeys = new Set(state.survivors.map(getIdentityKey));
    return () =>
      state.survivors
        .flatMap(({ pid }) => readProcess(pid) ?? [])
        .filter((entry) => survivorKeys.has(getIdentityKey(entry)));
  }
  if (!state.markers) return () => [];
  // Until `root` is saved, the runner's start time is the lower bound for the job's processes.
  const tree = createOwnedTree({ ...state.markers, root: state.root ?? state.runner, argv: [] }, []);
  return () => tree.listProcesses().filter((entry) => getIdentityKey(entry) !== getIdentityKey(state.runner));
}
