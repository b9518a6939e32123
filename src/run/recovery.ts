import type { ClassifiedError } from '../agents/agent-error.js';
import { parseQuotaReset } from '../agents/quota-reset.js';
import { getBackoffMs } from '../analysis/policy/decide.js';
import type { Session } from '../analysis/session/state.js';
import { getLastTurn } from '../analysis/session/turns.js';
import { findFinalDenial } from '../analysis/session/work-log.js';
import { formatDuration } from '../core/duration.js';
import type { AttemptResult } from './attempt.js';
import type { RunBudget } from './budget.js';
import type { RunSettings } from './options.js';
import type { AttemptPlanner } from './plan.js';

/** Added to an announced reset, as the provider's clock may differ from ours. */
const CLOCK_SKEW_MS = 2000;

/** The error that ended the last turn, or that the agent is retrying. */
export const getLastError = (session: Session): ClassifiedError | undefined =>
  (session.retrying ? session.retryError : undefined) ?? getLastTurn(session)?.end?.error;

/** Whether the attempt left the job unfinished: it was stuck or abandoned, or the agent ended on an error. */
export function needsResume({ stopReason, status }: AttemptResult, session: Session): boolean {
  if (stopReason) return stopReason.next === 'resume' || stopReason.next === 'fail';
  return status.signal === null && getLastTurn(session)?.end?.error !== undefined;
}

export type Recovery = { obstacle: string } | { obstacle?: undefined; pauseMs: number; quotaResetsAt?: number };

/** Whether `session` may be resumed after `attemptCount` attempts, and after what pause. */
export function planRecovery(
  session: Session,
  attemptCount: number,
  { settings, budget, planner }: { settings: RunSettings; budget: RunBudget; planner: AttemptPlanner },
): Recovery {
  const error = getLastError(session);
  if (error?.kind === 'auth') return { obstacle: 'an authentication error is never retried' };
  const isPermanent = error && error.kind !== 'quota' && !error.isTransient && !session.retrying;
  if (isPermanent) return { obstacle: 'the error that ended its turn is not transient' };
  const denial = error ? undefined : findFinalDenial(session);
  if (denial) return { obstacle: `permission to use ${denial.tool} was denied, and only a person can grant it` };
  if (budget.remainingRepairCount <= 0) return { obstacle: `--max-restarts (${settings.maxRestarts}) is used up` };
  const obstacle = planner.findObstacle(session);
  if (obstacle) return { obstacle };
  const pauseMs = getBackoffMs(attemptCount);
  if (error?.kind !== 'quota') return { pauseMs };

  if (settings.quotaWaitMs === undefined) return { obstacle: 'a quota is used up, and --wait-for-quota is not set' };
  const quotaResetsAt = error.resetsAt ?? parseQuotaReset(error.message, Date.now());
  if (quotaResetsAt === undefined) return { obstacle: 'a quota is used up, and the agent announced no reset time' };
  const waitMs = quotaResetsAt - Date.now();
  const option =
    waitMs > settings.quotaWaitMs ? '--wait-for-quota' : waitMs >= budget.remainingMs ? '--timeout' : undefined;
  if (option)
    return { obstacle: `the quota resets in ${formatDuration(waitMs)}, which is later than ${option} allows` };
  return { pauseMs: Math.max(pauseMs, waitMs + CLOCK_SKEW_MS), quotaResetsAt };
}
