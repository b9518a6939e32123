import { getSilenceMs } from '../analysis/rules/session-rule.js';
import type { Finding } from '../core/findings.js';
import type { LiveTranscript } from '../monitor/live-transcript.js';
import { Observer } from '../monitor/observer/observer.js';
import type { RunState } from '../monitor/run-state.js';
import type { WrappedProcess } from '../process/wrapper/wrap.js';

/** Used after recent activity, and while a producer's exit is being confirmed. */
const ACTIVE_POLL_INTERVAL_MS = 250;
const IDLE_POLL_INTERVAL_MS = 1000;
const ACTIVE_PERIOD_MS = 6000;
/** A short run may last little longer than this, and its session file can be found only while it is running. */
const STARTUP_POLL_INTERVAL_MS = 80;
const SAMPLE_INTERVAL_MS = 400;
/** Sampling is most of the cost of an idle run, so after `LONG_SILENCE_MS` it skips every second poll. */
const IDLE_SAMPLE_INTERVAL_MS = 1800;
const LONG_SILENCE_MS = 15_000;

/** Polls one attempt: reads the transcript, advances the clock, samples processes and evaluates the rules. */
export class AttemptPoller {
  readonly observer: Observer;
  readonly #wrapped: WrappedProcess;
  readonly #transcript: LiveTranscript;
  readonly #state: RunState;
  #sampledAt = 0;

  constructor(wrapped: WrappedProcess, transcript: LiveTranscript, state: RunState) {
    this.observer = new Observer(wrapped);
    this.#wrapped = wrapped;
    this.#transcript = transcript;
    this.#state = state;
  }

  get pollIntervalMs(): number {
    if (this.#transcript.isStarting) return STARTUP_POLL_INTERVAL_MS;
    return this.observer.hasPendingConfirmation || getSilenceMs(this.#state.session) < ACTIVE_PERIOD_MS
      ? ACTIVE_POLL_INTERVAL_MS
      : IDLE_POLL_INTERVAL_MS;
  }

  pollOnce(): Finding[] {
    const wrapped = this.#wrapped;
    this.#state.poll(this.#transcript, () => wrapped.listProcesses().map(({ pid }) => pid), wrapped.isStdoutBlocked());
    const isIdle = !this.observer.hasPendingConfirmation && getSilenceMs(this.#state.session) >= LONG_SILENCE_MS;
    if (Date.now() - this.#sampledAt < (isIdle ? IDLE_SAMPLE_INTERVAL_MS : SAMPLE_INTERVAL_MS)) return [];
    this.sampleProcesses();
    return this.#state.evaluateRules();
  }

  sampleProcesses(): void {
    this.#sampledAt = Date.now();
    this.#state.current.sampleProcesses(this.observer);
  }
}
