import { setTimeout as sleep } from 'node:timers/promises';
import { isOrphanLeftOnPurpose, isTaskLeftOnPurpose } from '../analysis/session/left-running.js';
import { formatDuration } from '../core/duration.js';
import type { OrphanSample } from '../core/process-sample.js';
import type { SparedProcess } from '../core/report.js';
import type { Observer } from '../monitor/observer/observer.js';
import type { RunState } from '../monitor/run-state.js';
import { type ProcessPredicate, type StopResult, stopProcesses } from '../process/stop.js';
import {
  getCommandLine,
  getIdentityKey,
  getRootProcesses,
  type ProcessInfo,
  withDescendants,
} from '../process/table.js';
import type { WrappedProcess } from '../process/wrapper/wrap.js';
import type { RunSettings } from './options.js';

const POLL_INTERVAL_MS = 400;
/** After work has finished, a loop that polls for its result gets this long to notice. */
const FOLLOW_UP_MS = 3000;

/** Handles the processes that remain when an attempt ends: spares them, lets them finish, or stops them. */
export class Cleanup {
  /** Finite work was still progressing when `--max-wait` expired or the wait was cancelled. */
  hasUnfinishedWork = false;
  /** `waitForWork` returned because `isCancelled` did. */
  wasCancelled = false;
  /** What `stopRemaining` left running, without its descendants. */
  spared: SparedProcess[] = [];
  readonly #wrapped: WrappedProcess;
  readonly #observer: Observer;
  readonly #state: RunState;
  readonly #settings: RunSettings;
  readonly #sparedKeys = new Set<string>();

  constructor(wrapped: WrappedProcess, observer: Observer, state: RunState, settings: RunSettings) {
    this.#wrapped = wrapped;
    this.#observer = observer;
    this.#state = state;
    this.#settings = settings;
  }

  /** Spares the background tasks that the final message says were left running. Returns whether there are any. */
  spareTasks(): boolean {
    const { session } = this.#state;
    const tasks = [...session.liveTasks].filter((task) => isTaskLeftOnPurpose(session, task));
    this.#spareProcesses(tasks.flatMap(({ id }) => session.sample?.operations.get(id)?.pids ?? []));
    return tasks.length > 0;
  }

  /** Stops the agent with its helpers, tasks and calls, and leaves its orphans for `waitForWork`. */
  stopAgent(skipsTerm: ProcessPredicate): Promise<StopResult> {
    const orphans = this.#findProcesses(this.#sampleOrphans().flatMap(({ pids }) => pids));
    return this.#stopExcept(new Set([...this.#sparedKeys, ...orphans.map(getIdentityKey)]), skipsTerm);
  }

  /**
   * Resolves when no finite work is progressing, `--max-wait` has expired or `isCancelled` returns true. With
   * `isAwaited`, a resumed agent needs the result, so a detached command is also waited for while it is quiet.
   */
  async waitForWork(isAwaited: boolean, isCancelled: () => boolean): Promise<void> {
    const { maxWaitMs } = this.#settings.limits;
    const deadline = performance.now() + maxWaitMs;
    const isPending = ({ pid, remainingWork, ports }: OrphanSample): boolean =>
      (remainingWork === 'progressing' ||
        remainingWork === 'presumed' ||
        (isAwaited && remainingWork === 'quiet' && ports.length === 0)) &&
      !this.#findProcesses([pid]).some((entry) => this.#sparedKeys.has(getIdentityKey(entry)));
    let isAnnounced = false;
    let hasPendingWork = false;
    let pendingAt = performance.now();
    while (!isCancelled()) {
      const orphans = this.#sampleOrphans();
      const intended = orphans.filter((orphan) => isOrphanLeftOnPurpose(this.#state.session, orphan));
      this.#spareProcesses(intended.flatMap(({ pids }) => pids));
      const pending = orphans.filter(isPending);
      const [first] = pending;
      hasPendingWork = first !== undefined;
      if (first) pendingAt = performance.now();
      // A script between two commands can look finished in one sample.
      const settleMs = isAnnounced ? FOLLOW_UP_MS : POLL_INTERVAL_MS;
      if (orphans.length === intended.length || performance.now() - pendingAt >= settleMs) return;
      if (first && performance.now() >= deadline) {
        const unfinished = pending.find(
          ({ ports, remainingWork }) => ports.length === 0 && remainingWork === 'progressing',
        );
        this.hasUnfinishedWork = unfinished !== undefined;
        if (unfinished)
          this.#state.warn(`Process ${unfinished.pid} was still working when --max-wait expired, so the run fails.`);
        return;
      }
      if (first && !isAnnounced) {
        const limit = `--max-wait (${formatDuration(maxWaitMs)})`;
        this.#state.warn(`Process ${first.pid} may finish its work, within ${limit}: ${first.commandLine}`);
        isAnnounced = true;
      }
      await sleep(POLL_INTERVAL_MS);
    }
    this.wasCancelled = true;
    this.hasUnfinishedWork = hasPendingWork;
  }

  /** Stops every process of the attempt that is not spared, and releases the rest. */
  async stopRemaining(skipsTerm?: ProcessPredicate): Promise<StopResult> {
    const table = this.#wrapped.listProcesses();
    const spared = table.filter((entry) => this.#sparedKeys.has(getIdentityKey(entry)) || this.#wrapped.isKept(entry));
    this.spared = getRootProcesses(spared).map((entry) => ({ pid: entry.pid, command: getCommandLine(entry) }));
    for (const { pid, command } of this.spared) this.#state.warn(`Process ${pid} is left running: ${command}`);
    if (this.#sparedKeys.size === 0) return this.#wrapped.terminateTree(skipsTerm);
    return this.#stopExcept(this.#sparedKeys, skipsTerm).finally(() => this.#wrapped.release());
  }

  #stopExcept(keys: Set<string>, skipsTerm: ProcessPredicate | undefined): Promise<StopResult> {
    const findTargets = (): ProcessInfo[] => {
      const table = this.#wrapped.listProcesses();
      const roots = table.filter((entry) => keys.has(getIdentityKey(entry)));
      const excluded = new Set(withDescendants(roots, table));
      return table.filter((entry) => !excluded.has(entry) && !this.#wrapped.isKept(entry));
    };
    return stopProcesses(findTargets, this.#settings.graceMs, skipsTerm);
  }

  #spareProcesses(pids: number[]): void {
    for (const entry of this.#findProcesses(pids)) this.#sparedKeys.add(getIdentityKey(entry));
  }

  #findProcesses(pids: number[]): ProcessInfo[] {
    return pids.length === 0 ? [] : this.#wrapped.listProcesses().filter(({ pid }) => pids.includes(pid));
  }

  #sampleOrphans(): OrphanSample[] {
    return this.#state.runGuarded(() => this.#observer.sample(this.#state.session, Date.now()).orphans) ?? [];
  }
}
