import { maskSecrets } from '../output/masking/safe-text.js';
import type { StopResult } from '../process/stop.js';
import { getEndOffset, hashRanges, listSegments, readRanges } from './log/segments.js';
import type { LogSummary } from './log/writer.js';
import type { JobState, Outcome, RunningState } from './store/state.js';

/** Builds a job's final state. Only the runner can supply `runnerResult`: the exit time and the hash of all output. */
export function createEndedState(
  directory: string,
  running: RunningState,
  outcome: Outcome,
  stopResult: StopResult,
  runnerResult?: { endedAt: Date; log: LogSummary },
): JobState {
  const segments = listSegments(directory);
  const logSummary = runnerResult?.log ?? { bytes: getEndOffset(segments) };
  return {
    ...running,
    ...outcome,
    ...(outcome.reason && { reason: maskSecrets(outcome.reason) }),
    endedAt: (runnerResult?.endedAt ?? new Date()).toISOString(),
    stopped: stopResult.stopped.map(({ pid }) => pid),
    survivors: stopResult.survivors.map(({ pid, startTime }) => ({ pid, startTime })),
    log: { ...logSummary, ...hashRanges(readRanges(segments)) },
  };
}
