import type { Limits } from '../../core/limits.js';
import { describeOperation, getDeclaredTimeoutMs } from '../session/operations.js';
import type { Call, Session } from '../session/state.js';
import { getLastTurn } from '../session/turns.js';

/**
 * If a saved log went on for too long in the middle of a turn with no record of the agent, returns what the agent was
 * doing. The log shows no processes, so anything that may be work gets a longer deadline than `limits.stallMs`.
 */
export function findTrailingStall(
  session: Session,
  limits: Limits,
): { state: string; call: Call | undefined; durationMs: number } | undefined {
  const { trailingSilence } = session;
  const turn = getLastTurn(session);
  if (!trailingSilence || session.hasExternalInput || !turn || turn.end) return undefined;
  const workTimeoutMs = trailingSilence.hasExited ? Math.min(limits.maxWaitMs, limits.maxWorkMs) : limits.maxWorkMs;
  const getTimeoutMs = (call: Call): number => {
    const declaredMs = getDeclaredTimeoutMs(call);
    if (declaredMs !== undefined) return declaredMs + limits.stallMs;
    if (call.event.kind === 'sleep') return Number.POSITIVE_INFINITY;
    return call.event.kind === 'shell' ? workTimeoutMs : limits.stallMs;
  };
  const calls = [...session.calls.values()];
  const timeoutMs = calls.length === 0 ? workTimeoutMs : Math.max(...calls.map(getTimeoutMs));
  if (trailingSilence.durationMs - session.retryDelayMs < timeoutMs) return undefined;
  const call = calls.at(-1);
  const state = call ? `is inside ${describeOperation(call)}` : 'is silent in the middle of a turn';
  return { state, call, durationMs: trailingSilence.durationMs };
}
