import { getSubagentDirectory } from '../agents/session-layout.js';
import { getFindingVerdict } from '../analysis/finding-kinds.js';
import { type Session, setBounded } from '../analysis/session/state.js';
import { Tracker, type TrackerOptions } from '../analysis/tracker.js';
import type { Action } from '../core/actions.js';
import type { AgentTraits } from '../core/agent-traits.js';
import type { SessionEvent } from '../core/events.js';
import type { Finding } from '../core/findings.js';
import type { RunEvent } from '../core/run-event.js';
import { getLogBytes } from '../input/find-logs.js';
import { maskDeep } from '../output/masking/safe-text.js';
import type { Clock } from './clock.js';
import type { Observer } from './observer/observer.js';
import { toPublicFinding } from './session-report.js';
import { SubagentLogs } from './subagent-logs.js';

const SUBAGENT_POLL_INTERVAL_MS = 900;

export interface LiveSessionOptions extends TrackerOptions {
  clock: Clock;
  onEvent?: ((event: RunEvent) => void) | undefined;
}

/** Drives one session in real time: it timestamps events, adds process and file evidence, and emits notifications. */
export class LiveSession {
  readonly tracker: Tracker;
  readonly session: Session;
  readonly #options: LiveSessionOptions;
  readonly #reportedKeys = new Map<string, true>();
  /** The value of `clock.suspendedMs` at the last event. */
  #suspendedMs: number;
  #subagentFiles: { path: string; byteCount: number; polledAt: number } | undefined;
  readonly #subagentLogs = new SubagentLogs();

  constructor(agent: AgentTraits, options: LiveSessionOptions) {
    this.#options = options;
    this.#suspendedMs = options.clock.suspendedMs;
    this.tracker = new Tracker(agent, options);
    this.session = this.tracker.session;
    // The first tick marks the session as followed, so that it keeps the commands whose processes may outlive them.
    this.tracker.applyEvent({ type: 'tick' });
  }

  get sessionId(): string | null {
    return this.session.id ?? null;
  }

  /** Applies `event` at the current time. Time during which this process was suspended counts towards no deadline. */
  applyEvent(event: SessionEvent, line?: number): void {
    const { clock } = this.#options;
    const at = clock.now();
    if (clock.suspendedMs > this.#suspendedMs) {
      this.tracker.applyEvent({ type: 'tick' }, { at: at - (clock.suspendedMs - this.#suspendedMs) });
      this.tracker.applyEvent({ type: 'tick', paused: true }, { at });
      this.#suspendedMs = clock.suspendedMs;
    }
    if (event.type === 'call-started' && event.subagent !== undefined)
      this.#subagentLogs.recordReportedCall(event.callId);
    this.tracker.applyEvent(event, { at, line });
  }

  /** The sample has no timestamp, so it decides whether the interval up to the next tick was idle. */
  sampleProcesses(observer: Observer): void {
    const { session } = this;
    this.tracker.applyEvent({ type: 'process-sample', sample: observer.sample(session, this.#options.clock.now()) });
    if (!session.agent.showsOpenCalls)
      for (const event of observer.getObservedCallEvents(session)) this.applyEvent(event);
  }

  /** Applies the calls in the subagent logs of the session file at `path`. Returns true if those logs have grown. */
  pollSubagents(path: string): boolean {
    const previous = this.#subagentFiles?.path === path ? this.#subagentFiles : undefined;
    const polledAt = this.#options.clock.now();
    if (previous && polledAt - previous.polledAt < SUBAGENT_POLL_INTERVAL_MS) return false;
    const directory = getSubagentDirectory(path, this.session.agent);
    const byteCount = directory === undefined ? 0 : getLogBytes(directory);
    for (const { event, at = polledAt } of directory && byteCount > 0
      ? this.#subagentLogs.poll(this.session, directory)
      : [])
      this.tracker.applyEvent(event, { at: Math.min(at, polledAt) });
    this.#subagentFiles = { path, byteCount, polledAt };
    // A retry is also written to those files, and is not progress.
    const hasGrown = previous !== undefined && byteCount > previous.byteCount && !this.session.retrying;
    if (hasGrown) this.applyEvent({ type: 'activity' });
    return hasGrown;
  }

  /** Evaluates the rules, emits each finding once, and returns the findings that hold now. */
  evaluateRules(): Finding[] {
    const { current, added } = this.tracker.evaluateRules();
    for (const finding of [...added, ...current]) {
      if (this.#reportedKeys.has(finding.key)) continue;
      setBounded(this.#reportedKeys, finding.key, true);
      this.emit({ event: 'finding', sessionId: this.sessionId, finding: toPublicFinding(this.session, finding) });
    }
    return current;
  }

  /** Marks the existing findings as reported, except unresolved findings that affect the verdict. */
  suppressHistoricalFindings(): void {
    for (const finding of this.tracker.evaluateRules().added)
      if (finding.resolved || !getFindingVerdict(finding)) setBounded(this.#reportedKeys, finding.key, true);
  }

  recordAction(action: Action): void {
    this.applyEvent({ type: 'action', action });
    this.emit({ event: 'action', sessionId: this.sessionId, action: maskDeep(action) });
  }

  warn(message: string): void {
    this.emit({ event: 'warning', sessionId: this.sessionId, message: maskDeep(message) });
  }

  emit(event: RunEvent): void {
    this.#options.onEvent?.(event);
  }
}
