import { FALLBACK_RATES } from '../agents/pricing/estimate-cost.js';
import { checkRunLimits } from '../analysis/policy/run-limits.js';
import type { Session } from '../analysis/session/state.js';
import type { RunState } from '../monitor/run-state.js';
import type { RunSettings } from './options.js';

/** A script can take this long to start its agent. */
const FIRST_USAGE_TIMEOUT_MS = 120_000;

/** The remaining repairs, time, cost and tokens of a run, across all attempts. */
export class RunBudget {
  readonly #settings: RunSettings;
  readonly #state: RunState;
  readonly #startedAt = performance.now();
  readonly #warningKeys = new Set<string>();
  readonly #repairCounts = new WeakMap<Session, number>();
  /** A resume may continue under a new session id, which must not renew the allowance. */
  #repairCountAtResume = 0;

  constructor(settings: RunSettings, state: RunState) {
    this.#settings = settings;
    this.#state = state;
  }

  get remainingMs(): number {
    return Math.max(0, (this.#settings.runLimits.ms ?? Infinity) - (performance.now() - this.#startedAt));
  }

  /** For the current session. Each session of a script has its own allowance. */
  get remainingRepairCount(): number {
    return this.#settings.maxRestarts - this.#getRepairCount();
  }

  consumeRepair(): void {
    this.#repairCounts.set(this.#state.session, this.#getRepairCount() + 1);
  }

  consumeResume(): void {
    this.consumeRepair();
    this.#repairCountAtResume = this.#getRepairCount();
  }

  #getRepairCount(): number {
    return Math.max(this.#repairCounts.get(this.#state.session) ?? 0, this.#repairCountAtResume);
  }

  /** Returns the message of a limit that has been reached, if any. Warns once for each limit that is near. */
  checkLimits(): string | undefined {
    this.#warnOfUnpricedModel();
    if (performance.now() - this.#startedAt > FIRST_USAGE_TIMEOUT_MS) this.warnIfUsageIsUnread();
    const statuses = checkRunLimits(this.#settings.runLimits, {
      ms: performance.now() - this.#startedAt,
      ...this.#state.getTotalUsage(),
    });
    for (const { option, reached, message } of statuses) if (!reached) this.#warnOnce(message, option);
    return statuses.find(({ reached }) => reached)?.message;
  }

  /** Behind a script, the command line does not show whether a limit on cost or tokens can be enforced. */
  warnIfUsageIsUnread(): void {
    const { costUsd, tokens } = this.#settings.runLimits;
    if ((costUsd ?? tokens) === undefined || this.#state.session.turns.length > 0) return;
    const option = costUsd === undefined ? '--max-tokens' : '--max-cost';
    this.#warnOnce(`${option} is not enforced: no agent transcript has been found for this command.`);
  }

  #warnOnce(message: string, key = message): void {
    if (!this.#warningKeys.has(key)) this.#state.warn(message);
    this.#warningKeys.add(key);
  }

  #warnOfUnpricedModel(): void {
    const { surchargeUsd, unpricedModel } = this.#state.session.usage;
    if (this.#settings.runLimits.costUsd === undefined || surchargeUsd <= 0) return;
    const [inputRate, outputRate] = FALLBACK_RATES;
    const message =
      `No list price is known for ${unpricedModel ?? 'the model'}, so --max-cost prices it high: ` +
      `$${inputRate} per million input tokens and $${outputRate} per million output tokens.`;
    this.#warnOnce(message);
  }
}
