import { setTimeout as sleep } from 'node:timers/promises';
import { deliverJson } from '../../output/delivery/index.js';
import { maskSecrets } from '../../output/masking/safe-text.js';
import { summarizeJob } from '../describe.js';
import { createEndedState } from '../ended-state.js';
import { readLogTail } from '../log/delta.js';
import { createLogWriter } from '../log/writer.js';
import type { JobState, RunningState } from '../store/state.js';
import { readState, writeState } from '../store/state-file.js';
import { executeCommand } from './execute.js';
import type { RunnerRequest } from './launch.js';
import { createStateStore } from './state-store.js';

const RESULT_WRITE_RETRIES = { count: 60, delayMs: 1000 };
const MAX_CALLBACK_OUTPUT_LENGTH = 4096;

/** The runner's main function. Writes the result only after the process tree has exited and the log is complete. */
export async function runJob(request: RunnerRequest): Promise<void> {
  const { directory, callback } = request;
  const stateStore = createStateStore(directory, readState(directory) as RunningState);
  const log = createLogWriter(directory, request.maxLogBytes);
  const { outcome, stopResult, endedAt } = await executeCommand(request, stateStore, log);
  const state = createEndedState(directory, stateStore.state, outcome, stopResult, { endedAt, log: log.close() });
  const payload = callback && createCallbackPayload(directory, state);
  await writeStateWithRetry(directory, state);
  if (!callback || !state.callback) return;

  const { delivered, attempts, error } = await deliverJson(callback, payload);
  const delivery = {
    status: delivered ? 'delivered' : 'failed',
    attempts,
    error: error && maskSecrets(error),
  } as const;
  await writeStateWithRetry(directory, { ...state, callback: { ...state.callback, ...delivery } });
}

/** Call before writing the result, after which a new run may replace the files. */
function createCallbackPayload(directory: string, state: JobState): object {
  const { callback: _, ...job } = summarizeJob({ directory, state, status: state.status, hasActiveRunner: true });
  return { ...job, output: readLogTail(directory, true, MAX_CALLBACK_OUTPUT_LENGTH) };
}

/** If every attempt fails, the job's status becomes `lost`. */
async function writeStateWithRetry(directory: string, state: JobState): Promise<void> {
  for (let attempt = 0; attempt < RESULT_WRITE_RETRIES.count; attempt++) {
    try {
      return writeState(directory, state);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return;
      await sleep(RESULT_WRITE_RETRIES.delayMs);
    }
  }
}
