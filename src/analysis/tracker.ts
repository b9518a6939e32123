import type { AgentTraits } from '../core/agent-traits.js';
import type { EventStamp, SessionEvent } from '../core/events.js';
import type { Finding, RuleId } from '../core/findings.js';
import type { Limits } from '../core/limits.js';
import { advanceCheckpoint, type Checkpoint } from './checkpoint.js';
import { getHazardFindings } from './hazards.js';
import { getReplacingKey } from './rules/repetition-findings.js';
import { SESSION_RULES } from './rules/session-rules.js';
import { applyEvent } from './session/apply-event.js';
import { type Call, createSession, pushBounded, type Session, setBounded } from './session/state.js';
import { computeVerdict, type VerdictResult } from './verdict.js';

const APPLIED_WHILE_SUSPENDED = new Set<SessionEvent['type']>([
  'action',
  'usage',
  'totals',
  'session-identified',
  'process-detached',
]);

export interface TrackerOptions {
  limits: Limits;
  disable: readonly RuleId[];
  keepsPastCommands?: boolean;
}

/** One session with its findings, each of which is opened once and may later be resolved. */
export class Tracker {
  readonly session: Session;
  /** Also advances while evaluation is suspended, as the log does. */
  checkpoint: Checkpoint | undefined;
  readonly #options: TrackerOptions;
  readonly #hazards = new Map<string, Finding>();
  readonly #sessionFindings = new Map<string, Finding>();
  /** Keys of findings that affect the verdict although their condition no longer holds. */
  readonly #pinnedKeys = new Set<string>();
  readonly #reported = new WeakSet<Finding>();
  #suspension: { verdictResult: VerdictResult; deferredEvents: [SessionEvent, EventStamp | undefined][] } | undefined;

  constructor(agent: AgentTraits, options: TrackerOptions) {
    this.session = createSession(agent, options.keepsPastCommands);
    this.#options = options;
  }

  applyEvent(event: SessionEvent, stamp?: EventStamp): void {
    this.checkpoint = advanceCheckpoint(this.checkpoint, event, stamp);
    this.#applyOrDefer(event, stamp);
  }

  #applyOrDefer(event: SessionEvent, stamp?: EventStamp): void {
    if (event.type === 'agent-started') this.#suspension = undefined;
    if (this.#suspension && !APPLIED_WHILE_SUSPENDED.has(event.type)) {
      pushBounded(this.#suspension.deferredEvents, [event, stamp]);
      return;
    }
    applyEvent(this.session, event, stamp);
    const call = event.type === 'call-started' ? this.session.calls.get(event.callId) : undefined;
    if (call?.command !== undefined) this.#recordHazards(call, stamp);
  }

  #recordHazards(call: Call, stamp: EventStamp = {}): void {
    for (const hazard of getHazardFindings(this.session, call, stamp, this.#options.disable)) {
      if (!this.#hazards.has(hazard.key)) setBounded(this.#hazards, hazard.key, hazard);
    }
  }

  /** Returns the findings that hold now (`current`) and those not returned before (`added`). */
  evaluateRules(): { current: Finding[]; added: Finding[] } {
    if (this.#suspension) return { current: [], added: [] };
    const { limits, disable } = this.#options;
    const current: Finding[] = [];
    for (const rule of SESSION_RULES) {
      if (disable.includes(rule.id)) continue;
      for (const finding of rule.check(this.session, limits))
        if (this.#isReplaced(finding, current)) this.#sessionFindings.delete(finding.key);
        else if (!this.#isSuperseded(finding, current)) current.push(finding);
    }
    const keys = new Set(current.map(({ key }) => key));
    for (const existing of this.#sessionFindings.values())
      if (!keys.has(existing.key) && !this.#pinnedKeys.has(existing.key)) existing.resolved = true;
    for (const finding of current) {
      const existing = this.#sessionFindings.get(finding.key);
      if (!existing) setBounded(this.#sessionFindings, finding.key, finding);
      else if (!finding.resolved) Object.assign(existing, { resolved: undefined }, finding);
      else existing.resolved = true;
    }
    const added = this.getFindings().filter((finding) => !this.#reported.has(finding));
    for (const finding of added) this.#reported.add(finding);
    return { current: current.filter(({ resolved }) => !resolved), added };
  }

  /** Fixes the verdict until the next `agent-started` event: an agent's reaction to termination is not evidence. */
  suspendEvaluation(): void {
    this.#suspension ??= { verdictResult: this.getVerdict(), deferredEvents: [] };
  }

  /** Applies the deferred events, for an agent that kept running. */
  resumeEvaluation(): void {
    const deferredEvents = this.#suspension?.deferredEvents ?? [];
    this.#suspension = undefined;
    this.applyEvent({ type: 'input-resumed' });
    for (const [event, stamp] of deferredEvents) this.#applyOrDefer(event, stamp);
  }

  /** Keeps the `selected` findings unresolved after their cause has been removed. */
  pinFindings(selected: readonly Finding[]): void {
    for (const { key } of selected) this.#pinnedKeys.add(key);
  }

  /** As of the last `evaluateRules` call. */
  getFindings(): Finding[] {
    return [...this.#sessionFindings.values(), ...this.#hazards.values()];
  }

  getVerdict(): VerdictResult {
    return this.#suspension?.verdictResult ?? computeVerdict(this.session, [...this.#sessionFindings.values()]);
  }

  /** A `no-progress` error takes over the loss of the warning about the same sequence. */
  #isReplaced(finding: Finding, current: readonly Finding[]): boolean {
    const replacingKey = getReplacingKey(finding);
    if (replacingKey === undefined) return false;
    return this.#sessionFindings.has(replacingKey) || current.some(({ key }) => key === replacingKey);
  }

  /**
   * A `hopeless-wait` finding supersedes `stuck-watch` and `stalled` for the same task or call. Each of these
   * supersedes `no-progress` for that task.
   */
  #isSuperseded({ rule, taskId, callId }: Finding, current: readonly Finding[]): boolean {
    if (rule === 'no-progress' && taskId !== undefined)
      return current.some((other) => other.taskId === taskId && other.rule !== rule);
    const hopelessWaitKey = `hopeless-wait:${taskId ?? callId}`;
    if (rule !== 'stuck-watch' && rule !== 'stalled') return false;
    return (
      current.some(({ key }) => key === hopelessWaitKey) ||
      this.#sessionFindings.get(hopelessWaitKey)?.resolved === true
    );
  }
}
