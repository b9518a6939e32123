import { formatDuration } from '../../core/duration.js';
import type { Finding } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import { describeOperation, getDeclaredTimeoutMs } from '../session/operations.js';
import type { Call, Operation, Session } from '../session/state.js';
import { getFinalTurnEnd, getLastTurn } from '../session/turns.js';
import { exceedsMaxWait, exceedsMaxWork, getBlockingOperations, getWaitTimer } from '../session/waits.js';
import {
  getElapsedMs,
  getSilenceMs,
  JOB_ADVICE,
  type SessionRule,
  toFindingSubject,
  toIsoTime,
} from './session-rule.js';
import { findTrailingStall } from './trailing-silence.js';

const RESUME_ADVICE = 'Use `--on-stuck restart` to resume it.';

export const stalledRule: SessionRule = {
  id: 'stalled',
  check(session, limits): Finding[] {
    if (session.phase === 'saved') return findTrailingStalls(session, limits);
    if (session.phase !== 'live' || !session.isMonitoredLive) return [];
    const sinceTaskStopMs = getElapsedMs(session.taskStoppedAt, session.now);
    if (sinceTaskStopMs !== undefined && sinceTaskStopMs >= Math.min(limits.resumeTimeoutMs, limits.stallMs)) {
      return [createSilenceFinding(session, 'did not continue after its task was stopped', RESUME_ADVICE)];
    }
    const blockingOperations = getBlockingOperations(session);
    if (blockingOperations.length === 0) return checkIdleStall(session, limits);
    const tasks = blockingOperations.filter((operation) => operation.form === 'task');
    if (tasks.length === 0) return checkCallStall(session, blockingOperations as Call[], limits);
    // `orphaned-task` reports the tasks that remain after a finished job.
    if (getFinalTurnEnd(session)?.passive === false) return [];
    const hasEnded = (task: Operation): boolean =>
      task.hasObservedProcesses && !session.sample?.operations.has(task.id);
    if (
      session.agent.resumesOnTaskEnd &&
      !session.hasExternalInput &&
      tasks.every(hasEnded) &&
      exceedsStallTimeout(session, limits, 0)
    ) {
      return [createSilenceFinding(session, 'did not resume when its task ended', RESUME_ADVICE)];
    }
    const nonOverdueTasks = tasks.filter((task) => !exceedsMaxWait(session, task, limits));
    return nonOverdueTasks.every((task) => exceedsMaxWork(session, task, limits))
      ? nonOverdueTasks.map((task) => createMaxWorkFinding(session, task))
      : [];
  },
};

function checkIdleStall(session: Session, limits: Limits): Finding[] {
  const hasTurnEnded = getLastTurn(session)?.end !== undefined;
  const hasStarted = session.lastEventAt !== undefined;
  if (session.hasExternalInput && (hasTurnEnded || !hasStarted)) return [];
  if (hasTurnEnded && !session.ownsAgent) return [];
  if (!exceedsStallTimeout(session, limits, 0)) return [];
  if (!hasStarted) {
    return session.sample?.readingStdin
      ? [
          createSilenceFinding(
            session,
            'has not started, as it is reading stdin, which is still open',
            'Close its stdin, as with `</dev/null`.',
          ),
        ]
      : [
          createSilenceFinding(
            session,
            'never started',
            'Run it in a terminal to see what it waits for. An open stdin is a common cause: add `</dev/null`.',
          ),
        ];
  }
  if (hasTurnEnded) {
    const fix = 'Look for a hook or an MCP server that does not shut down.';
    const finding = createSilenceFinding(session, 'finished its turn but does not exit', fix);
    const hasSucceeded =
      getFinalTurnEnd(session)?.passive === false && !session.resumePending && !session.sample?.otherWork;
    return [hasSucceeded ? { ...finding, severity: 'warning' } : finding];
  }
  const state = session.retrying ? 'keeps retrying the model' : 'is waiting for the model';
  return [
    createSilenceFinding(session, state, 'Check the API and the network. `--on-stuck restart` resumes the session.'),
  ];
}

function checkCallStall(session: Session, calls: Call[], limits: Limits): Finding[] {
  const isStalled = (call: Call): boolean => {
    const isRunning = session.sample?.operations.has(call.id) === true;
    // The call may be waiting for the user's permission or input.
    if (session.hasExternalInput && !isRunning) return false;
    if (exceedsMaxWork(session, call, limits)) return true;
    const timeoutMs = getDeclaredTimeoutMs(call);
    const hasShellExited = call.hasObservedProcesses && !isRunning;
    if (timeoutMs === undefined && call.event.kind === 'shell' && !hasShellExited) return false;
    const remainingMs = (call.at ?? 0) + (timeoutMs ?? 0) - (session.lastEventAt ?? 0);
    return (
      !session.sample?.operations.get(call.id)?.working &&
      exceedsStallTimeout(session, limits, Math.max(0, remainingMs))
    );
  };
  // A subagent's active calls count as progress of the delegating call.
  const subagentCalls = [...session.calls.values()].filter((call) => call.event.subagent !== undefined);
  const isSubagentActive = subagentCalls.some((call) => call.event.kind === 'shell' && !isStalled(call));
  if (!calls.every((call) => (isSubagentActive ? exceedsMaxWork(session, call, limits) : isStalled(call)))) return [];
  const call = calls[0] as Call;
  const timeoutMs = getDeclaredTimeoutMs(call);
  const state = `is inside ${describeOperation(call)}${timeoutMs === undefined ? '' : `, past its timeout of ${formatDuration(timeoutMs)}`}`;
  return [
    {
      ...createSilenceFinding(session, state, `Give the call a timeout that it obeys. ${JOB_ADVICE}`),
      command: call.command,
      line: call.line,
    },
  ];
}

/**
 * Activity extends the stall timeout up to `maxWorkMs`. So do announced retry delays; a single longer delay raises that
 * cap.
 */
function exceedsStallTimeout(session: Session, limits: Limits, allowedMs: number): boolean {
  const retryMs = Math.min(session.retryDelayMs, Math.max(limits.maxWorkMs, session.maxRetryDelayMs));
  const excessSilenceMs = getSilenceMs(session) - allowedMs - retryMs;
  const sinceActivityMs = getElapsedMs(session.lastActivityAt, session.now) ?? excessSilenceMs;
  return (
    excessSilenceMs >= limits.stallMs &&
    (sinceActivityMs >= limits.stallMs || getSilenceMs(session) >= limits.maxWorkMs)
  );
}

function findTrailingStalls(session: Session, limits: Limits): Finding[] {
  const stall = findTrailingStall(session, limits);
  if (!stall) return [];
  const { state, call, durationMs } = stall;
  const finding = createSilenceFinding(
    session,
    state,
    `Run the agent under \`stuckwatch run\`. ${RESUME_ADVICE}`,
    durationMs,
  );
  return [call ? { ...finding, command: call.command, line: call.line } : finding];
}

function createSilenceFinding(
  session: Session,
  state: string,
  fix: string,
  silenceMs = getSilenceMs(session),
): Finding {
  const since = session.lastEventAt ?? session.launchedAt;
  return {
    key: `stalled:${since}`,
    rule: 'stalled',
    severity: 'error',
    message: `The agent ${state}: no progress for ${formatDuration(silenceMs)}.`,
    evidence: [],
    line: getLastTurn(session)?.textLine,
    at: toIsoTime(since),
    lost: { ms: silenceMs },
    fix,
  };
}

function createMaxWorkFinding(session: Session, operation: Operation): Finding {
  const timer = getWaitTimer(session, operation);
  return {
    key: `stalled:${operation.id}`,
    rule: 'stalled',
    severity: 'error',
    message: `The agent has waited ${formatDuration(timer?.blockedMs ?? 0)} for ${describeOperation(operation)}, longer than --max-work allows.`,
    evidence: [],
    ...toFindingSubject(operation),
    at: toIsoTime(timer?.startedAt),
    lost: { ms: timer?.blockedMs },
    fix: `If it needs that long, declare it with \`timeout\` or raise --max-work. ${JOB_ADVICE}`,
  };
}
