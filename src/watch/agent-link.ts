import { findAgent } from '../agents/index.js';
import type { Session } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import type { LiveSession } from '../monitor/live-session.js';
import { Observer } from '../monitor/observer/observer.js';
import { getIdentityKey, isAlive, type ProcessInfo } from '../process/table.js';
import { type AgentLocator, hasSwitchedSession } from './agent-locator.js';
import { ExternalTree } from './external-tree.js';

const SAMPLE_INTERVAL_MS = 900;
/** An agent's final output may still be buffered in a pipe. */
const OUTPUT_DRAIN_MS = 300;
const REGISTRY_CHECK_INTERVAL_MS = 5000;
const SEARCH_BACKOFF_MS = { initial: 400, max: 30_000 };
/** A process's start time is known only roughly. */
const START_TIME_TOLERANCE_MS = 2000;

/** Associates a session with its agent's live process, if one can be proved. */
export class AgentLink {
  readonly #live: LiveSession;
  readonly #locator: AgentLocator;
  readonly #keep: RegExp[];
  #attachment: { process: ProcessInfo; tree: ExternalTree; observer: Observer } | undefined;
  /** `wasObserved`: the process was seen to exit, rather than only missing from the registry. */
  #exit: { at: number; wasObserved: boolean; isConfirmed: boolean } | undefined;
  #trustsRegistry = true;
  #searchedAt = 0;
  #backoffMs = 0;
  #sampledAt = 0;

  constructor(live: LiveSession, locator: AgentLocator, keep: RegExp[]) {
    this.#live = live;
    this.#locator = locator;
    this.#keep = keep;
  }

  get process(): ProcessInfo | undefined {
    return this.#attachment?.process;
  }

  /** True if provably no process has the session any more. */
  get hasExited(): boolean {
    return this.#exit?.isConfirmed === true;
  }

  /** True if an exit is suspected but not yet confirmed. */
  get isExitPending(): boolean {
    return this.#exit !== undefined && !this.#exit.isConfirmed;
  }

  /** Searches for the agent process while the log is active, and detects its exit. */
  update(path: string, isLatest: boolean, activeAt: number, now: number): void {
    if (this.#attachment) {
      const { process } = this.#attachment;
      const isDue = now - this.#searchedAt >= REGISTRY_CHECK_INTERVAL_MS;
      if (isDue) this.#searchedAt = now;
      if (isAlive(process) && !(isDue && hasSwitchedSession(process, this.#session))) return;
      this.#attachment = undefined;
      this.#live.tracker.applyEvent({ type: 'process-detached' });
      this.#exit = { at: now, wasObserved: true, isConfirmed: false };
    }
    const exit = this.#exit;
    if (exit && !exit.isConfirmed && now - exit.at >= OUTPUT_DRAIN_MS) {
      // A registry entry may have been read while partially written.
      exit.isConfirmed = exit.wasObserved || this.#locator.findAgentProcess(path, this.#session, isLatest) === 'gone';
      if (exit.isConfirmed) return;
      this.#exit = undefined;
      this.#searchedAt = 0;
    }
    if (this.#exit || activeAt < this.#searchedAt || now < this.#searchedAt + this.#backoffMs) return;
    this.#searchedAt = now;
    this.#backoffMs = Math.min(2 * this.#backoffMs || SEARCH_BACKOFF_MS.initial, SEARCH_BACKOFF_MS.max);
    const lookupResult = this.#locator.findAgentProcess(path, this.#session, isLatest);
    if (lookupResult === 'gone' && this.#trustsRegistry)
      this.#exit = { at: now, wasObserved: false, isConfirmed: false };
    // A process that started after the last record cannot yet be attributed to this session.
    else if (typeof lookupResult === 'object' && lookupResult.startedAt <= activeAt + START_TIME_TOLERANCE_MS)
      this.#attach(lookupResult);
  }

  /** Call when the session continues after its agent's exit, which means that another process resumed it. */
  onRelaunch(): void {
    const wasObserved = this.#exit?.wasObserved === true;
    // If no exit was observed, this agent does not use the local registry.
    this.#trustsRegistry = wasObserved;
    this.#exit = undefined;
    this.#searchedAt = this.#backoffMs = 0;
    this.#live.tracker.resumeEvaluation();
    if (wasObserved) this.#live.tracker.applyEvent({ type: 'session-info', launch: true });
  }

  sampleProcesses(now: number): void {
    const attachment = this.#attachment;
    const session = this.#session;
    if (!attachment || (now - this.#sampledAt < SAMPLE_INTERVAL_MS && !attachment.observer.hasPendingConfirmation))
      return;
    // Between turns and with no open operations, samples carry no information about the session.
    const mayHideCalls = !session.agent.showsOpenCalls && !getLastTurn(session)?.end;
    const isIdle = session.liveTasks.size === 0 && session.calls.size === 0 && session.sample?.operations.size === 0;
    // A call that has just ended may have left an `&` job, whose exit status is readable only if it was seen alive.
    if (isIdle && !mayHideCalls && (session.lastEventAt ?? 0) < this.#sampledAt) return;
    this.#sampledAt = now;
    attachment.tree.findDetachedCandidates(
      session,
      () => this.#locator.getProcessTable(),
      attachment.observer.hasPendingConfirmation,
    );
    this.#live.sampleProcesses(attachment.observer);
  }

  /** Returns a finder for the processes of `operationId`, after re-verifying that the attached agent writes `path`. */
  createProcessFinder(path: string, isLatest: boolean, operationId: string): (() => ProcessInfo[]) | undefined {
    this.#locator.clearCache();
    const lookupResult = this.#locator.findAgentProcess(path, this.#session, isLatest);
    const isSameProcess =
      this.#attachment &&
      typeof lookupResult === 'object' &&
      getIdentityKey(lookupResult) === getIdentityKey(this.#attachment.process);
    return isSameProcess ? this.#attachment?.observer.createProcessFinder(operationId) : undefined;
  }

  get #session(): Session {
    return this.#live.tracker.session;
  }

  #attach(process: ProcessInfo): void {
    const tree = new ExternalTree(process, this.#keep);
    this.#attachment = { process, tree, observer: new Observer(tree) };
    // A resumed session's file does not record that the previous process's tasks ended with it.
    const { startedAt } = process;
    this.#live.tracker.applyEvent({
      type: 'process-attached',
      startedAt,
      startedAfter: startedAt - START_TIME_TOLERANCE_MS,
    });
    if (findAgent(this.#session.agent)?.parseInvocation(process.argv)?.hasExternalInput)
      this.#live.tracker.applyEvent({ type: 'session-info', interactive: true });
  }
}
