import type { Agent } from '../agents/agent.js';
import type { Session, Turn } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import { getChargedCost, type Usage } from '../analysis/session/usage.js';
import type { Tracker, TrackerOptions } from '../analysis/tracker.js';
import type { Action } from '../core/actions.js';
import type { AgentTraits } from '../core/agent-traits.js';
import type { SessionEvent } from '../core/events.js';
import type { Finding } from '../core/findings.js';
import type { SessionReport } from '../core/report.js';
import type { RunEvent } from '../core/run-event.js';
import { maskDeep } from '../output/masking/safe-text.js';
import { Clock } from './clock.js';
import { LiveSession } from './live-session.js';
import type { LiveTranscript } from './live-transcript.js';
import { createSessionReport, createUnknownReport, toTaskReport } from './session-report.js';
import { SessionRouter } from './session-router.js';
import { type AgentRecord, SkipLog } from './transcript.js';

const UNKNOWN_AGENT: AgentTraits = {
  name: 'unknown',
  title: 'The command',
  resumesOnTaskEnd: true,
  showsOpenCalls: true,
};

/** The state of a run across attempts: usually one session, or several if a script starts them in sequence. */
export class RunState {
  readonly skips = new SkipLog();
  /** The file that line numbers refer to. */
  file = '-';
  /** True if sessions run concurrently, so that processes cannot be attributed to one. */
  isInterleaved = false;
  /** The session of the last record. */
  current: LiveSession;
  readonly #router: SessionRouter<LiveSession>;
  #hasExternalInput = false;
  #analysisError: string | undefined;
  #lastReportedTurn: { turn: Turn; text: string | undefined } | undefined;

  constructor(
    { limits, disable }: TrackerOptions,
    agent?: Agent,
    listener?: (event: RunEvent) => void,
    clock = new Clock(),
  ) {
    const onEvent = (event: RunEvent): void => {
      try {
        listener?.(event);
      } catch {
        // An exception in `listener` must not affect the agent.
      }
    };
    this.#router = new SessionRouter((traits) => new LiveSession(traits, { limits, disable, clock, onEvent }));
    this.current = this.#router.route({ agent: agent ?? UNKNOWN_AGENT });
  }

  get tracker(): Tracker {
    return this.current.tracker;
  }

  get session(): Session {
    return this.current.session;
  }

  applyEvent(event: SessionEvent, line?: number): void {
    if (event.type === 'agent-started') this.#hasExternalInput = event.hasExternalInput;
    this.current.applyEvent(event, line);
  }

  /** The command has exited, and with it every session that an earlier agent process left in mid-turn. */
  applyExit(failure: string | undefined): void {
    this.applyEvent({ type: 'agent-exited', failure });
    for (const live of this.isInterleaved ? [] : this.#router.entries) {
      // A resume may continue a session under another id.
      if (live.session.phase !== 'live' || live.session.actions.at(-1)?.type === 'resume') continue;
      live.applyEvent({ type: 'agent-exited' });
      live.evaluateRules();
    }
  }

  readonly applyRecord = (parsed: AgentRecord, line: number | undefined): void => {
    const live = this.#router.route(parsed);
    if (live !== this.current) this.#switchSession(live);
    for (const event of parsed.events) live.applyEvent(event, line);
    const turn = getLastTurn(live.session);
    if (!turn?.end || (this.#lastReportedTurn?.turn === turn && this.#lastReportedTurn.text === turn.text)) return;
    this.#lastReportedTurn = { turn, text: turn.text };
    live.emit({ event: 'turn-end', sessionId: live.sessionId, tasks: turn.end.liveTasks.map(toTaskReport) });
  };

  /** Reads the new records of `transcript` and advances the clock. `isPaused`: the time since the last call does not count. */
  poll(transcript: LiveTranscript, getPids: () => number[], isPaused = false): void {
    transcript.follow(getPids);
    this.applyEvent({ type: 'tick', paused: isPaused });
    // A retry is also written to the session file, and is not progress.
    if (transcript.hasGrown() && !this.session.retrying) this.applyEvent({ type: 'activity' });
    if (transcript.sessionFile !== undefined) this.current.pollSubagents(transcript.sessionFile);
  }

  evaluateRules(): Finding[] {
    return this.current.evaluateRules();
  }

  recordAction(action: Action): void {
    this.current.recordAction(action);
  }

  warn(message: string): void {
    this.current.warn(message);
  }

  /** For a run that is terminated early: computes the verdict from the events so far and suspends evaluation. */
  finalizeVerdict(): void {
    this.runGuarded(() => {
      this.applyEvent({ type: 'input-ended' });
      this.evaluateRules();
    });
    this.tracker.suspendEvaluation();
  }

  /** After `analyze` throws, analysis stops: the agent continues under the run limits, and the verdict is `unknown`. */
  runGuarded<T>(analyze: () => T): T | undefined {
    try {
      return this.#analysisError === undefined ? analyze() : undefined;
    } catch (error) {
      this.#analysisError = maskDeep(`Analysis stopped on an internal error: ${error}`);
      this.warn(`${this.#analysisError}. The agent continues unmonitored.`);
      return undefined;
    }
  }

  getTotalUsage(): Usage {
    const usageStates = Array.from(this.#router.entries, ({ session }) => session.usage);
    return {
      tokens: usageStates.reduce((sumMember, { total }) => sumMember + total.tokens, 0),
      costUsd: usageStates.reduce((sumMember, usage) => sumMember + getChargedCost(usage), 0),
    };
  }

  getReports(): SessionReport[] {
    const input = this.skips.getSummary(this.file);
    const reports = this.runGuarded(() =>
      Array.from(this.#router.entries, ({ tracker }) => createSessionReport(tracker, input)),
    );
    return reports ?? [{ ...createUnknownReport(input), reason: this.#analysisError ?? '' }];
  }

  #switchSession(next: LiveSession): void {
    const isKnown = next.session.ownsAgent;
    if (getLastTurn(this.session)?.end) this.applyEvent({ type: 'agent-exited' });
    else if (isKnown) this.isInterleaved = true;
    this.evaluateRules();
    this.current = next;
    if (!isKnown || next.session.phase !== 'live')
      this.applyEvent({ type: 'agent-started', hasExternalInput: this.#hasExternalInput, resumed: false });
  }
}
