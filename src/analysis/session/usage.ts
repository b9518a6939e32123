import type { TranscriptEvent, UsageEvent } from '../../core/events.js';

export interface Usage {
  tokens: number;
  costUsd: number;
}

/**
 * Agents report the usage of every request, and cumulative totals occasionally. The totals are more accurate, but some
 * CLIs reset them on resume and others do not.
 */
export interface UsageState {
  /** The most accurate total so far. */
  total: Usage;
  /** The sum of individual requests. It is never corrected, so a difference gives the usage of an interval. */
  requests: Usage;
  /** Usage before the CLI's counter was last zero. */
  counterBase: Usage;
  counter: Usage;
  /** The value of `total` when the counter may have been reset. */
  totalAtRestart: Usage | undefined;
  /** The counter may include runs that were not observed. */
  inherited: boolean;
  estimated: boolean;
  /** What a cost limit adds to `total` for requests to models without a list price, until the CLI reports a cost. */
  surchargeUsd: number;
  /** The last such model. */
  unpricedModel: string | undefined;
  /** Requests of the main thread. */
  requestCount: number;
  /** The sum of the requests of the current process. */
  process: Charge;
  lastRequests: Map<string, Charge>;
}

interface Charge extends Usage {
  surchargeUsd: number;
}

const ZERO_USAGE: Usage = { tokens: 0, costUsd: 0 };
const NO_CHARGE: Charge = { ...ZERO_USAGE, surchargeUsd: 0 };
// Parallel subagents interleave the records of their requests.
const MAX_TRACKED_REQUEST_COUNT = 64;

export const createUsageState = (): UsageState => ({
  total: ZERO_USAGE,
  requests: ZERO_USAGE,
  counterBase: ZERO_USAGE,
  counter: ZERO_USAGE,
  totalAtRestart: undefined,
  inherited: false,
  estimated: false,
  surchargeUsd: 0,
  unpricedModel: undefined,
  requestCount: 0,
  process: NO_CHARGE,
  lastRequests: new Map(),
});

export function addRequest(usage: UsageState, event: UsageEvent): void {
  const { lastRequests, process } = usage;
  const { tokens, costUsd = 0, requestId, unpriced, coversProcess } = event;
  const request = { tokens, costUsd, surchargeUsd: unpriced?.surchargeUsd ?? 0 };
  const counted = coversProcess ? process : requestId === undefined ? undefined : lastRequests.get(requestId);
  if (tokens <= (counted?.tokens ?? 0)) return;
  const delta = addCharge(request, counted ?? NO_CHARGE, -1);
  if (requestId !== undefined) {
    if (lastRequests.size >= MAX_TRACKED_REQUEST_COUNT) lastRequests.delete(lastRequests.keys().next().value as string);
    lastRequests.set(requestId, request);
  }
  usage.total = addUsage(usage.total, delta);
  usage.requests = addUsage(usage.requests, delta);
  usage.process = coversProcess ? NO_CHARGE : addCharge(process, delta, 1);
  usage.surchargeUsd += delta.surchargeUsd;
  if (!counted && !event.isSubagent) usage.requestCount += 1;
  if (unpriced) usage.unpricedModel = unpriced.model;
  if (event.estimated) usage.estimated = true;
}

/** Called when a new process of the CLI takes over the session. */
export function resetProcessCounters(usage: UsageState): void {
  usage.totalAtRestart = usage.total;
  usage.process = NO_CHARGE;
  usage.lastRequests.clear();
}

/** The cost that a limit is compared with. */
export const getChargedCost = ({ total, surchargeUsd }: UsageState): number => total.costUsd + surchargeUsd;

const addCharge = (a: Charge, b: Charge, sign: 1 | -1): Charge => ({
  tokens: a.tokens + sign * b.tokens,
  costUsd: a.costUsd + sign * b.costUsd,
  surchargeUsd: a.surchargeUsd + sign * b.surchargeUsd,
});

/** Returns true if the CLI's counter was reset, which implies a new process. */
export function reconcileTotals(usage: UsageState, event: Extract<TranscriptEvent, { type: 'totals' }>): boolean {
  const observed = subtractUsage(usage.total, usage.counterBase);
  const counter = { tokens: event.tokens ?? observed.tokens, costUsd: event.costUsd ?? observed.costUsd };
  // A crash reports zeros.
  if (counter.tokens === 0 && counter.costUsd === 0) return false;
  const restarted = hasRestarted(usage, event);
  const reported = addUsage(usage.counterBase, usage.counter);
  const includesHistory = usage.inherited && observed.tokens > 0 && counter.tokens > observed.tokens * 1.25;
  if (restarted) usage.counterBase = usage.totalAtRestart ?? reported;
  else if (includesHistory) usage.counterBase = subtractUsage(usage.total, counter);
  // `estimated` stays set only if some usage is covered by no counter.
  const hasGap = restarted ? usage.counterBase.tokens > reported.tokens : includesHistory;
  if (event.costUsd !== undefined && !hasGap) {
    usage.estimated = false;
    if (event.costUsd > 0) usage.surchargeUsd = 0;
  }
  const reconciled = addUsage(usage.counterBase, counter);
  usage.total = {
    tokens: event.tokens === undefined ? usage.total.tokens : reconciled.tokens,
    costUsd: event.costUsd === undefined ? usage.total.costUsd : reconciled.costUsd,
  };
  usage.counter = subtractUsage(usage.total, usage.counterBase);
  usage.totalAtRestart = undefined;
  usage.inherited = false;
  return restarted;
}

function hasRestarted(usage: UsageState, { tokens, costUsd }: Partial<Usage>): boolean {
  const { counter, total, counterBase, totalAtRestart } = usage;
  if (tokens === undefined) return costUsd !== undefined && costUsd < counter.costUsd - 1e-9;
  if (tokens < counter.tokens) return true;
  if (!totalAtRestart || totalAtRestart.tokens === counterBase.tokens) return false;
  const expectedIfContinued = total.tokens - counterBase.tokens;
  const expectedIfRestarted = total.tokens - totalAtRestart.tokens;
  return Math.abs(tokens - expectedIfRestarted) < Math.abs(tokens - expectedIfContinued);
}

export const addUsage = (a: Usage, b: Usage): Usage => ({
  tokens: a.tokens + b.tokens,
  costUsd: a.costUsd + b.costUsd,
});
export const subtractUsage = (a: Usage, b: Usage): Usage => ({
  tokens: a.tokens - b.tokens,
  costUsd: a.costUsd - b.costUsd,
});
