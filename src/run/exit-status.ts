import { EXIT_INTERNAL_ERROR, EXIT_LIMIT_REACHED, EXIT_STUCK } from '../analysis/policy/decide.js';
import type { Mode } from '../core/actions.js';
import { UNFINISHED_VERDICTS, type Verdict } from '../core/report.js';
import type { ExitStatus } from '../process/owned-process.js';
import type { AttemptResult } from './attempt.js';

/**
 * The exit status of a run whose last attempt is `result` and whose sessions have `verdicts`. `hasLostOutput` is true
 * if the agent's stdout could not be written.
 */
export function getExitStatus(
  { status, stopReason, wasStopRequested }: Pick<AttemptResult, 'status' | 'stopReason' | 'wasStopRequested'>,
  { mode, verdicts, hasLostOutput }: { mode: Mode; verdicts: readonly Verdict[]; hasLostOutput: boolean },
): ExitStatus {
  if (stopReason?.next === 'fail') return { code: EXIT_STUCK, signal: null };
  if (stopReason?.next === 'limit-reached') return { code: EXIT_LIMIT_REACHED, signal: null };
  if (hasLostOutput && status.code === 0) return { code: EXIT_INTERNAL_ERROR, signal: null };
  const agentStatus = stopReason?.next === 'succeed' ? { code: 0, signal: null } : status;
  const isSuccess = agentStatus.code === 0;
  // A shell that sent Ctrl-C must see the agent's response to it.
  if (mode === 'report' || (wasStopRequested && !isSuccess)) return agentStatus;
  const isUnfinished = verdicts.some(
    (verdict) => UNFINISHED_VERDICTS.includes(verdict) || (verdict === 'failed' && isSuccess),
  );
  return isUnfinished ? { code: EXIT_STUCK, signal: null } : agentStatus;
}
