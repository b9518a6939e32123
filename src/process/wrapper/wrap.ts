import { resolve } from 'node:path';
import type { Readable, Writable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { createRunId } from '../markers.js';
import type { Containment, ExitStatus } from '../owned-process.js';
import { type ProcessPredicate, type StopResult, signalProcess } from '../stop.js';
import { createOwnedTree, type OwnedTree } from '../tree.js';
import { getLaunchState } from './inherited.js';
import { acquireSubreaper, PASSED_FDS } from './prestart.js';
import type { StartRequest } from './protocol.js';
import { relaySignals } from './signals.js';
import { tapStdout } from './stdout-tap.js';
import { type SubreaperClient, spawnViaSubreaper } from './subreaper-client.js';

export interface WrapOptions {
  argv: string[];
  cwd?: string;
  env?: NodeJS.ProcessEnv;
  /** Delay between SIGTERM and SIGKILL. */
  graceMs: number;
  /** Processes whose command line matches, and their descendants, are exempt from `terminateTree`. */
  keep: RegExp[];
  /** The shell commands that the agent has executed. They identify its own sessions in a tmux server. */
  getCommands?(): string[];
  /**
   * True in every mode but `report`. If this process is killed, the whole tree is terminated instead of only the agent.
   * The same happens if the agent is still running `graceMs` after this process received SIGTERM.
   */
  terminateTreeIfOrphaned: boolean;
  /** If false, the agent writes straight to this process's stdout, and `stdout` and `onStdout` are unused. */
  tapStdout: boolean;
  /** Receives each chunk. Its errors are ignored. */
  onStdout?(chunk: Buffer): void;
  /** Never ended by the wrapper. With `hold`, output goes only to `onStdout`. */
  stdout: Writable | 'hold';
  stdin: 'inherit' | 'ignore' | Readable;
  /**
   * If set, the wrapper handles HUP, INT, QUIT, TERM, USR1, USR2 and ALRM until `terminateTree` or `release`, forwards
   * each to the agent once, and reports it here. Omit it when embedded in another program.
   */
  onSignal?(signal: NodeJS.Signals): void;
}

/** Finish with `terminateTree` or `release`. Both are idempotent, and they and `drain` may be called in any order. */
export interface WrappedProcess extends Omit<OwnedTree, 'terminateTree'>, Pick<SubreaperClient, 'takeReaped'> {
  pid: number;
  runId: string;
  containment: Containment;
  /** Resolves on the agent's exit. `code` and `signal` are null if the subreaper was killed or `release` came first. */
  exited: Promise<ExitStatus>;
  /**
   * Waits for the agent's exit and until all its output is forwarded; after a termination signal, for at most
   * `graceMs`. Never waits for another process that holds the pipe open.
   */
  drain(): Promise<void>;
  /** True under back-pressure, which may be why the agent is inactive. */
  isStdoutBlocked(): boolean;
  /** Why forwarding stopped early: EPIPE for a closed reader, ENOSPC for a full disk. */
  getStdoutError(): Error | undefined;
  /** Terminates the agent and its descendants, except kept processes and durable jobs, then calls `release`. */
  terminateTree(skipsTerm?: ProcessPredicate): Promise<StopResult>;
  /** Releases all resources without signalling any process. */
  release(): Promise<void>;
}

/** Enough for a process to handle SIGTERM and exit. */
const MIN_GRACE_MS = 500;
const MAX_TIMER_MS = 2 ** 31 - 1;

/** Runs a command transparently and tracks its descendants. Rejects with a StartError (126, 127) if it cannot start. */
export async function wrapCommand(options: WrapOptions): Promise<WrappedProcess> {
  const { graceMs, keep, stdin, onSignal } = options;
  const request = createStartRequest(options);
  const subreaper = acquireSubreaper();
  // Opening these makes them non-blocking for all who share them. Starting the agent undoes that, so it comes later.
  void [process.stdout, process.stderr];

  const terminated = createTrigger();
  let terminatedAt: number | undefined;
  const interrupted = createTrigger();
  const relay =
    onSignal &&
    relaySignals((signal) => {
      if (signal === 'SIGTERM') {
        terminatedAt ??= performance.now();
        terminated.trigger();
      }
      if (['SIGTERM', 'SIGINT', 'SIGHUP', 'SIGQUIT'].includes(signal)) interrupted.trigger();
      onSignal(signal);
    });
  let client: SubreaperClient;
  try {
    client = await spawnViaSubreaper(subreaper.process, request);
  } catch (error) {
    subreaper.input.destroy();
    subreaper.output.destroy();
    relay?.close();
    throw error;
  }
  const { ownership, exited } = client;
  relay?.setTarget(ownership.root);

  const tree = createOwnedTree(ownership, keep, options.getCommands);
  const tap = options.tapStdout
    ? tapStdout(subreaper.output, options.stdout, (chunk) => options.onStdout?.(chunk))
    : undefined;
  if (!tap) subreaper.output.destroy();
  if (typeof stdin === 'string') subreaper.input.destroy();
  else stdin.once('error', () => subreaper.input.end()).pipe(subreaper.input);

  let released: Promise<void> | undefined;
  function release(): Promise<void> {
    released ??= (async () => {
      if (typeof stdin !== 'string') stdin.unpipe(subreaper.input);
      subreaper.input.destroy();
      await Promise.all([client.close(), tap?.close()]);
      relay?.close();
    })();
    return released;
  }

  let termination: Promise<StopResult> | undefined;
  function terminateTree(skipsTerm?: ProcessPredicate): Promise<StopResult> {
    // The sender of SIGTERM allows one grace period in total for the agent and its leftovers.
    const elapsedMs = terminatedAt === undefined ? 0 : performance.now() - terminatedAt;
    const remainingGraceMs = Math.max(graceMs - elapsedMs, Math.min(graceMs, MIN_GRACE_MS));
    termination ??= tree.terminateTree(remainingGraceMs, skipsTerm).finally(release);
    return termination;
  }

  const waitForGracePeriod = (): Promise<void> => sleep(Math.min(graceMs, MAX_TIMER_MS), undefined, { ref: false });
  void terminated.promise.then(waitForGracePeriod).then(() => {
    if (!options.terminateTreeIfOrphaned || released) return;
    signalProcess(ownership.root, 'SIGKILL');
    // A rejection is reported to the caller that awaits `terminateTree`.
    terminateTree().catch(() => {});
  });

  return {
    ...tree,
    pid: ownership.root.pid,
    runId: ownership.runId,
    containment: ownership.subreaper ? 'subreaper' : 'markers',
    exited,
    takeReaped: client.takeReaped,
    drain: () => exited.then(() => Promise.race([tap?.drain(), interrupted.promise.then(waitForGracePeriod)])),
    isStdoutBlocked: () => tap?.isBlocked() ?? false,
    getStdoutError: () => tap?.error(),
    terminateTree,
    release,
  };
}

function createStartRequest(options: WrapOptions): StartRequest {
  const { descriptors, ...inherited } = getLaunchState();
  const { inputPipe, outputPipe, stdin, stdout, stderr, firstExtra } = PASSED_FDS;
  const input = options.stdin === 'inherit' ? stdin : options.stdin === 'ignore' ? 'ignore' : inputPipe;
  const stdio: StartRequest['stdio'] = [input, options.tapStdout ? outputPipe : stdout, stderr];
  for (const [index, fd] of descriptors.entries()) stdio[fd] = firstExtra + index;
  return {
    type: 'start',
    argv: options.argv,
    cwd: resolve(options.cwd ?? '.'),
    env: options.env ?? process.env,
    runId: createRunId(),
    stdio: Array.from(stdio, (entry) => entry ?? 'ignore'),
    passedFds: [inputPipe, outputPipe, stdin, stdout, stderr, ...descriptors.map((_, index) => firstExtra + index)],
    inherited,
    cleanupPolicy: {
      terminateTree: options.terminateTreeIfOrphaned,
      graceMs: options.graceMs,
      keep: options.keep.map(({ source, flags }) => ({ source, flags })),
    },
  };
}

function createTrigger(): { promise: Promise<void>; trigger(): void } {
  let trigger = (): void => {};
  const promise = new Promise<void>((resolve) => {
    trigger = resolve;
  });
  return { promise, trigger };
}
