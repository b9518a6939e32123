import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from '../../core/duration.js';
import { StartError } from '../../process/launch.js';
import { createRunId, parseJobMarker } from '../../process/markers.js';
import { type ExitStatus, type OwnedProcess, spawnOwnedProcess } from '../../process/owned-process.js';
import type { StopResult } from '../../process/stop.js';
import { createProgressParser } from '../log/progress.js';
import type { LogWriter } from '../log/writer.js';
import type { Outcome } from '../store/state.js';
import { readStopRequest } from '../store/stop-request.js';
import { type AgentMonitor, createAgentMonitor } from './agent-monitor.js';
import type { RunnerRequest } from './launch.js';
import { createOutputChannel } from './output.js';
import type { StateStore } from './state-store.js';

export interface ExecutionResult {
  outcome: Outcome;
  endedAt: Date;
  stopResult: StopResult;
}

interface Termination {
  outcome: Outcome;
  graceMs?: number | undefined;
}

const POLL_INTERVAL_MS = 100;
const SAVE_INTERVAL_MS = 1000;
/** Allows a `| tee` or similar process to finish writing after the command exits. */
const OUTPUT_DRAIN_MS = 1000;
const STOP_SIGNALS = ['SIGTERM', 'SIGINT', 'SIGHUP'] as const;

/** Runs the command until it exits, times out or is stopped, then terminates its process tree. */
export async function executeCommand(
  request: RunnerRequest,
  stateStore: StateStore,
  log: LogWriter,
): Promise<ExecutionResult> {
  const signalled = new Promise<Termination>((resolve) => {
    for (const signal of STOP_SIGNALS) {
      process.on(signal, () => resolve({ outcome: { status: 'stopped', reason: `its runner got ${signal}` } }));
    }
  });
  if (readStopRequest(request.directory)) return createUnstartedResult({ status: 'stopped' });

  const channel = createOutputChannel();
  const agent = createAgentMonitor(request);
  let ownedProcess: OwnedProcess;
  try {
    const runId = createRunId();
    stateStore.update({ markers: { runId, jobId: parseJobMarker(process.env)?.id as string } });
    stateStore.save();
    const { argv, cwd, env } = request;
    ownedProcess = await spawnOwnedProcess({ argv, cwd, env, runId, stdio: channel.stdio, detached: true });
  } catch (error) {
    const exitCode = error instanceof StartError ? error.status : 126;
    return createUnstartedResult({ status: 'failed', exitCode, signal: null, reason: (error as Error).message });
  }
  stateStore.update({ root: ownedProcess.ownership.root });
  stateStore.trySave();

  const parseProgress = createProgressParser();
  const output = channel.read(ownedProcess.child, (chunk) => {
    log.write(chunk);
    agent.push(chunk);
    stateStore.update({ progress: parseProgress(chunk) });
  });

  const abortController = new AbortController();
  const exited = ownedProcess.exited.then((status): Termination => ({ outcome: toOutcome(status) }));
  const { outcome, graceMs } = await Promise.race([
    exited,
    signalled,
    superviseJob(request, stateStore, ownedProcess, agent, abortController.signal),
  ]);
  abortController.abort();
  const endedAt = new Date();
  if ('exitCode' in outcome) await output.drain(OUTPUT_DRAIN_MS);
  const stopResult = await ownedProcess.terminateTree(graceMs ?? request.graceMs);
  await output.drain(OUTPUT_DRAIN_MS);
  output.close();
  stateStore.update({ agent: agent.end(outcome) });
  // A process that survived termination must not keep the runner alive.
  ownedProcess.child.unref();
  return { outcome, endedAt, stopResult };
}

/** Saves the state periodically. Resolves on a stop request, a usage limit or the timeout. */
async function superviseJob(
  request: RunnerRequest,
  stateStore: StateStore,
  ownedProcess: OwnedProcess,
  agent: AgentMonitor,
  signal: AbortSignal,
): Promise<Termination> {
  // Monotonic, so that a system clock change cannot cause a timeout.
  const deadline = performance.now() + request.timeoutMs;
  for (let tick = 1; performance.now() < deadline; tick++) {
    await sleep(Math.min(POLL_INTERVAL_MS, request.timeoutMs), undefined, { signal });
    const stopRequest = readStopRequest(request.directory);
    if (stopRequest) return { outcome: { status: 'stopped' }, graceMs: stopRequest.graceMs };
    const limitMessage = agent.poll(() => ownedProcess.listProcesses().map(({ pid }) => pid));
    if (limitMessage) return { outcome: { status: 'stopped', reason: limitMessage } };
    if (tick % (SAVE_INTERVAL_MS / POLL_INTERVAL_MS) === 0) {
      stateStore.update({ agent: agent.getSummary() });
      stateStore.trySave();
    }
  }
  return { outcome: { status: 'timed-out', reason: `it reached --timeout ${formatDuration(request.timeoutMs)}` } };
}

function toOutcome({ code, signal }: ExitStatus): Outcome {
  return code === 0 ? { status: 'completed', exitCode: 0 } : { status: 'failed', exitCode: code, signal };
}

function createUnstartedResult(outcome: Outcome): ExecutionResult {
  return { outcome, endedAt: new Date(), stopResult: { stopped: [], survivors: [] } };
}
