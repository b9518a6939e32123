import type { Session } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import type { Tracker } from '../analysis/tracker.js';
import type { AgentTraits } from '../core/agent-traits.js';
import type { TranscriptEvent } from '../core/events.js';
import type { Verdict } from '../core/report.js';
import type { RunEvent } from '../core/run-event.js';
import type { SkipReason } from '../input/framer.js';
import type { Clock } from '../monitor/clock.js';
import { LiveSession } from '../monitor/live-session.js';
import { createSessionReport } from '../monitor/session-report.js';
import { SkipLog } from '../monitor/transcript.js';
import { getIdentityKey } from '../process/table.js';
import { AgentLink } from './agent-link.js';
import type { AgentLocator } from './agent-locator.js';
import { getMaxIdleMs, isStale, RETENTION_MS, type WatchSettings } from './options.js';
import { TaskStopper } from './task-stopper.js';

/** The poll interval for a session with no running deadline. */
const IDLE_POLL_INTERVAL_MS = 5000;
/** An agent that continues after a turn does so well within this time. */
const CONTINUATION_TIMEOUT_MS = 6000;
/** If a session that was not followed gets a record after a longer gap, the gap counts towards no deadline. */
const MAX_UNOBSERVED_GAP_MS = 30_000;

/** State shared by all sessions of one watcher. */
export interface WatchContext {
  settings: WatchSettings;
  clock: Clock;
  locator: AgentLocator;
  /** Marks `keys` as reported. Returns true if none of them was reported before. */
  markReported(keys: string[]): boolean;
  onLost(ms: number): void;
}

export interface LogInfo {
  readonly path: string;
  readonly fileId: string | undefined;
  readonly latestSession: WatchedSession | undefined;
}

/** One session in a followed log, with its timers, agent process and reported findings. */
export class WatchedSession {
  readonly live: LiveSession;
  readonly tracker: Tracker;
  readonly session: Session;
  readonly log: LogInfo;
  readonly link: AgentLink;
  verdict: Verdict = 'unknown';
  /** The time of the last transcript activity. */
  activeAt = 0;
  /** True once the session has been live since start-up. Until then it emits no events and is not displayed. */
  hasBeenActive = false;
  readonly #context: WatchContext;
  readonly #stopper: TaskStopper | undefined;
  #history: { lastRecordAt: number | undefined } | undefined;
  #hasLiveEvents = false;
  #lastRecordWasStale = false;
  #hasSkipped = false;
  #nextPollAt = 0;
  #countedLostMs = 0;

  constructor(agent: AgentTraits, log: LogInfo, context: WatchContext) {
    const { limits, disable } = context.settings;
    // An agent that hides open calls may learn that a command was stopped only at the tool's timeout.
    const wakeMs = agent.showsOpenCalls ? limits.resumeTimeoutMs : limits.stallMs;
    this.live = new LiveSession(agent, {
      limits: { ...limits, resumeTimeoutMs: wakeMs },
      disable,
      clock: context.clock,
      onEvent: (event) => this.#forwardEvent(event),
    });
    this.tracker = this.live.tracker;
    this.session = this.live.session;
    this.log = log;
    this.#context = context;
    this.link = new AgentLink(this.live, context.locator, context.settings.keep);
    const { kill } = context.settings;
    this.#stopper = kill && new TaskStopper(this, kill);
  }

  /** Applies a record written before the log was followed, at `recordTime` or else `fallbackTime`. */
  replayHistory(events: TranscriptEvent[], line: number, recordTime: number | undefined, fallbackTime: number): void {
    const at = Math.min(recordTime ?? Math.floor(fallbackTime), this.#context.clock.now());
    this.#history ??= { lastRecordAt: undefined };
    if (recordTime !== undefined) this.#history.lastRecordAt = at;
    for (const event of events) this.tracker.applyEvent(event, { at, line });
  }

  /** Applies a newly written record at the local time, because `recordTime` may be wrong or missing. */
  applyLiveEvents(events: TranscriptEvent[], line: number, recordTime: number | undefined): void {
    this.#finishReplay();
    const now = this.#context.clock.now();
    if (!this.hasBeenActive && now - (this.session.now ?? now) > MAX_UNOBSERVED_GAP_MS)
      this.live.applyEvent({ type: 'tick', paused: true });
    if (recordTime !== undefined) {
      // A forked session's file starts with a copy of its parent's history.
      const isOld = isStale(recordTime, this.#context);
      if (this.#lastRecordWasStale && !isOld) this.#suppressHistoricalFindings();
      this.#lastRecordWasStale = isOld;
    }
    const isActivity = events.some(({ type }) => type !== 'usage' && type !== 'totals' && type !== 'session-info');
    if (isActivity && this.session.phase === 'exited') this.link.onRelaunch();
    else if (isActivity) this.tracker.resumeEvaluation();
    for (const event of events) this.live.applyEvent(event, line);
    if (!isActivity) return;
    this.activeAt = now;
    this.hasBeenActive = this.#hasLiveEvents = true;
    this.#nextPollAt = 0;
  }

  onSkippedRecord(line: number, reason: SkipReason, isHistorical: boolean): void {
    if (isHistorical || this.#hasSkipped) return;
    this.#hasSkipped = true;
    const skips = new SkipLog();
    skips.add(line, reason);
    this.live.warn(`${skips.getSummary(this.log.path).notices[0]} The verdict may be wrong for want of it.`);
  }

  isDue = (now: number): boolean => now >= this.#nextPollAt;

  checkAgentExit(): void {
    this.#finishReplay();
    this.link.update(this.log.path, this.log.latestSession === this, this.activeAt, this.#context.clock.now());
  }

  /** Evaluates the session. Returns whether it is still worth following. */
  pollOnce(): boolean {
    const now = this.#context.clock.now();
    const { limits } = this.#context.settings;
    this.#nextPollAt = now + IDLE_POLL_INTERVAL_MS;
    if (!this.hasBeenActive && !this.link.process && isStale(this.activeAt, this.#context)) return false;
    if (this.link.isExitPending) {
      this.#nextPollAt = 0;
      return true;
    }
    this.hasBeenActive = true;
    if (this.session.phase === 'live') this.#advanceTime(now);
    const current = this.live.evaluateRules();
    this.verdict = this.tracker.getVerdict().verdict;
    this.#stopper?.stopStuckTasks(current);

    const isRunning = this.session.phase === 'live' && !getLastTurn(this.session)?.end?.interrupted;
    const isWaiting = isRunning && (this.verdict === 'open' || this.verdict === 'stuck');
    const idleMs = now - this.activeAt;
    if (isWaiting || idleMs < 2 * IDLE_POLL_INTERVAL_MS) this.#nextPollAt = 0;
    if (this.link.process) return true;
    if (this.verdict === 'clean' && !this.#hasLiveEvents && idleMs >= CONTINUATION_TIMEOUT_MS) return false;
    return idleMs < (isWaiting ? limits.maxWorkMs + getMaxIdleMs(limits) : RETENTION_MS);
  }

  /** Passes the time lost since the last call to `context.onLost`. */
  reportLossDelta(): void {
    const lostMs = this.hasBeenActive ? this.#getLostMs() : 0;
    if (lostMs <= this.#countedLostMs) return;
    this.#context.onLost(lostMs - this.#countedLostMs);
    this.#countedLostMs = lostMs;
  }

  get pendingStop(): Promise<void> | undefined {
    return this.#stopper?.pendingStop;
  }

  #advanceTime(now: number): void {
    // Samples first, because the sample determines whether the elapsed interval was idle.
    this.link.sampleProcesses(now);
    this.live.applyEvent({ type: 'tick' });
    if (this.live.pollSubagents(this.log.path)) this.activeAt = now;
    if (this.link.hasExited) this.live.applyEvent({ type: 'agent-exited' });
    else if (this.#appearsFinished(now)) this.live.applyEvent({ type: 'input-ended' });
  }

  /**
   * True for a headless run with no known process that has finished its turn and been idle for
   * `CONTINUATION_TIMEOUT_MS`.
   */
  #appearsFinished(now: number): boolean {
    const { session } = this;
    const isFinished = getLastTurn(session)?.end !== undefined && session.liveTasks.size === 0;
    return (
      isFinished && !session.hasExternalInput && !this.link.process && now - this.activeAt >= CONTINUATION_TIMEOUT_MS
    );
  }

  #finishReplay(): void {
    if (!this.#history) return;
    this.activeAt = this.#history.lastRecordAt ?? this.session.now ?? 0;
    this.#history = undefined;
    this.#suppressHistoricalFindings();
  }

  /** What happened before the log was followed raises no alert and does not count as lost time. */
  #suppressHistoricalFindings(): void {
    this.live.suppressHistoricalFindings();
    this.#countedLostMs = this.#getLostMs();
  }

  #getLostMs(): number {
    if (!this.tracker.getFindings().some(({ lost }) => lost?.ms)) return 0;
    return createSessionReport(this.tracker, new SkipLog().getSummary(this.log.path)).lost.ms ?? 0;
  }

  #forwardEvent(event: RunEvent): void {
    if (event.event === 'turn-end' || (event.event === 'finding' && !this.#markReported(event.finding.key))) return;
    this.#context.settings.onEvent({ ...event, file: this.log.path });
  }

  /** A session is read again when its file is renamed or rewritten, and twice if its agent writes two logs. */
  #markReported(key: string): boolean {
    const sources = [this.log.path, this.log.fileId, this.link.process && getIdentityKey(this.link.process)];
    return this.#context.markReported(
      sources.flatMap((source) => (source ? `${source} ${this.session.id} ${key}` : [])),
    );
  }
}
