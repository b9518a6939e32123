// Decides, from how a session ended, which time and usage count as lost.
import type { Finding, Loss } from '../core/findings.js';
import type { Verdict } from '../core/report.js';
import { findAtRiskFinding, sumLossMember } from './loss-totals.js';
import { getElapsedMs } from './rules/session-rule.js';
import { type CommandWork, getCommandFacts } from './session/operations.js';
import type { Session, Task, Turn } from './session/state.js';
import { classifyTurnEnd, getLastTurn } from './session/turns.js';
import { subtractUsage } from './session/usage.js';
import { getLoggedCalls } from './session/work-log.js';

/**
 * Returns `findings` with their final `lost`. Time spent on real work or on a wait that succeeded is removed. If
 * `verdict` puts the session's cost at risk, the finding that decides it is charged the usage that no other finding has.
 */
export function chargeLosses(session: Session, findings: readonly Finding[], verdict: Verdict): Finding[] {
  const decidingFinding = findAtRiskFinding(findings, verdict);
  return findings.map((finding) => {
    if (finding === decidingFinding) return { ...finding, lost: getUnfinishedWorkLoss(session, finding, findings) };
    if (!finding.lost?.ms || isTimeLost(session, finding, verdict)) return finding;
    return { ...finding, lost: { ...finding.lost, ms: undefined } };
  });
}

function isTimeLost(session: Session, finding: Finding, verdict: Verdict): boolean {
  const { taskId, callId, rule, severity, resolved, command } = finding;
  const task = findSubjectTask(session, finding);
  const wasStopped = session.actions.some(
    (action) => (taskId && action.taskId === taskId) || (callId && action.callId === callId),
  );
  const hasSucceeded = task
    ? task.end?.status === 'completed'
    : resolved && getLoggedCalls(session).some(({ id, outcome }) => id === callId && outcome === 'ok');
  if (hasSucceeded && !wasStopped) return false;
  // Work that exceeded a limit and then ended by itself has a result, even if it is a failure.
  if (task?.end?.status === 'failed' && !wasStopped && !isWait(task)) return false;
  const isPolling = rule === 'poll-spin' || (rule === 'repeated-call' && isWait({ command }));
  if (severity === 'error' || !isPolling) return true;
  // Polling is presumed healthy unless the log shows that the condition was never met.
  const endedUnfinished = verdict === 'stuck' || verdict === 'abandoned' || verdict === 'failed';
  if (task) return isWait(task) && (task.end ? task.end.status !== 'ended' : endedUnfinished);
  return endedUnfinished && command !== undefined && getLoggedCalls(session).at(-1)?.command === command;
}

/** True if `operation` waits for a condition or a timer, as opposed to doing work or serving. */
function isWait(operation: CommandWork): boolean {
  const facts = getCommandFacts(operation);
  const kind = facts?.lifetime.kind;
  return kind === 'unbounded' || (kind === 'deadline' && facts?.workers.length === 0);
}

function findSubjectTask({ tasks }: Session, { taskId, callId }: Finding): Task | undefined {
  if (taskId !== undefined) return tasks.get(taskId);
  return callId === undefined ? undefined : tasks.values().find((task) => task.callId === callId);
}

function getUnfinishedWorkLoss(session: Session, decidingFinding: Finding, findings: readonly Finding[]): Loss {
  const firstTurn = findFirstUnfinishedTurn(session);
  const { total } = session.usage;
  const unfinishedUsage = firstTurn ? subtractUsage(total, firstTurn.usageBefore) : total;
  const chargedFindings = findings.filter(
    (finding) => finding !== decidingFinding && (finding.line ?? Infinity) >= (firstTurn?.line ?? 0),
  );
  const getUncharged = (key: 'tokens' | 'costUsd'): number | undefined =>
    Math.max(0, unfinishedUsage[key] - sumLossMember(chargedFindings, key)) || undefined;
  return { ms: getFinalIdleMs(session), tokens: getUncharged('tokens'), costUsd: getUncharged('costUsd') };
}

/** The time from the end of the last turn to the end of its tasks, if all of them only waited. */
function getFinalIdleMs(session: Session): number | undefined {
  const end = getLastTurn(session)?.end;
  if (session.phase === 'live' || !end?.liveTasks.length || !end.liveTasks.every(isWait)) return undefined;
  return Math.max(...end.liveTasks.map((task) => getElapsedMs(end.at, task.end?.at ?? session.now) ?? 0)) || undefined;
}

/**
 * In an interactive session, the turn after the last one that delivered a result. Returns `undefined` if the whole
 * session is unfinished, as a headless run is one job.
 */
function findFirstUnfinishedTurn({ hasExternalInput, turns }: Session): Turn | undefined {
  if (!hasExternalInput) return undefined;
  const isWaiting = (turn: Turn): boolean =>
    (turn.end?.liveTasks.length ?? 0) > 0 && classifyTurnEnd(turn)?.passive === true;
  const lastFinishedIndex = turns.slice(0, -1).findLastIndex((turn) => !isWaiting(turn));
  return lastFinishedIndex < 0 ? undefined : turns[lastFinishedIndex + 1];
}
