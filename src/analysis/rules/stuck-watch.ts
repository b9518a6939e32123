import { formatDuration } from '../../core/duration.js';
import type { Finding } from '../../core/findings.js';
import type { Limits } from '../../core/limits.js';
import {
  describeOperation,
  getCommandFacts,
  getTaskBound,
  isWaiting,
  isWatcher,
  isWorkTask,
} from '../session/operations.js';
import { MIN_REPEAT_COUNT } from '../session/repetition/detector.js';
import type { Operation, Session, Task } from '../session/state.js';
import { classifyTurnEnd, getFinalTurnEnd, getLastTurn } from '../session/turns.js';
import { exceedsMaxWait, expandSubagentWaits, getBlockingOperations, getWaitTimer } from '../session/waits.js';
import { checkCommandCached } from './hazard-cache.js';
import { getElapsedMs, JOB_ADVICE, type SessionRule, toFindingSubject, toIsoTime } from './session-rule.js';

export const stuckWatchRule: SessionRule = {
  id: 'stuck-watch',
  check: (session, limits) => [
    ...(session.agent.resumesOnTaskEnd ? checkEarlierWaits(session) : []),
    ...checkCurrentWait(session, limits),
  ],
};

function checkCurrentWait(session: Session, limits: Limits): Finding[] {
  const ending = getFinalTurnEnd(session);
  if (ending && (session.phase === 'exited' || !session.agent.resumesOnTaskEnd)) return [];
  const directOperations =
    session.phase === 'live' || ending ? getBlockingOperations(session) : getOperationsAtLogEnd(session);
  const blockingOperations = expandSubagentWaits(session, directOperations);
  if (session.phase === 'saved' && session.hasExternalInput && isOrdinaryPause(session, blockingOperations)) return [];
  // After a final answer only a subagent can still be waiting.
  const candidates =
    ending?.passive === false
      ? blockingOperations.filter((operation) => !directOperations.includes(operation))
      : blockingOperations;
  // Any operation that is not stuck will end and resume the agent. Shells whose end is not logged are ignored.
  const isStuck = (operation: Operation): boolean =>
    exceedsMaxWait(session, operation, limits) || (session.phase !== 'live' && isStuckAtLogEnd(session, operation));
  const isObservable = (operation: Operation): boolean =>
    operation.form === 'call' || !operation.endUnobservable || operation.kind !== 'shell';
  if (!blockingOperations.filter(isObservable).every(isStuck)) return [];
  const stuckOperations = candidates.filter(isObservable);
  // If there is a watcher, the agent is not waiting for a server, and may need it afterwards.
  const waits = stuckOperations.filter(isWaiting);
  return (waits.length > 0 ? waits : stuckOperations).map((operation) => {
    const since = getWaitTimer(session, operation)?.startedAt ?? ending?.end.at;
    const isDirect = directOperations.includes(operation);
    const sentence = isDirect ? ending?.sentence : undefined;
    const midTurnPhrase = operation.form === 'task' ? 'does nothing but poll' : 'is blocked by';
    const phrase = sentence === undefined ? midTurnPhrase : 'ended its turn to wait for';
    const waitedMs = getElapsedMs(since, session.now);
    return {
      ...createFinding(operation, `${isDirect ? 'The agent' : 'A subagent'} ${phrase} ${describeOperation(operation)}`),
      evidence: [
        ...(sentence ? [`It said: "${sentence}"`] : []),
        ...(waitedMs && waitedMs >= 1000 ? [`It has waited for ${formatDuration(waitedMs)}.`] : []),
      ],
      at: toIsoTime(since),
      lost: { ms: waitedMs },
    };
  });
}

/** An interactive session's file can be copied at any time, and its servers run for the user. */
const isOrdinaryPause = (session: Session, blockingOperations: Operation[]): boolean =>
  !blockingOperations.some(isWatcher) || (session.resumePending && getFinalTurnEnd(session) !== undefined);

/** No timer can expire in a saved log, so its final state decides. */
function isStuckAtLogEnd(session: Session, operation: Operation): boolean {
  // A tool's default timeout ends a call. A Monitor need not end: each line that it prints resumes the agent.
  const resumesAgent = operation.form === 'call' ? !session.agent.lacksShellTimeout : operation.kind === 'monitor';
  if (resumesAgent || getTaskBound(operation) !== 'none') return false;
  const sample = session.sample?.operations.get(operation.id);
  if (sample?.working || sample?.producer.state === 'alive') return false;
  if (getFinalTurnEnd(session)) return true;
  // In an interactive session, a few sleeps alongside a watcher, or reads of a followed log, are normal.
  if (
    session.hasExternalInput &&
    (session.polling?.task !== operation || getCommandFacts(operation)?.lifetime.kind !== 'unbounded')
  )
    return false;
  const mayHaveProducer = [...session.liveTasks].some((task) => !task.endUnobservable && isWorkTask(task));
  const isAwaited = operation.form === 'call' || (session.polling?.count ?? 0) >= MIN_REPEAT_COUNT;
  return isWatcher(operation) && !mayHaveProducer && isAwaited;
}

/** Returns the task being polled when the log ended, even if the CLI then killed it at exit. */
function getOperationsAtLogEnd(session: Session): Operation[] {
  const task = session.polling?.task;
  const killedOnExit = task?.end?.status === 'killed' && getLastTurn(session)?.text === undefined;
  return killedOnExit ? [task] : getBlockingOperations(session);
}

/** Reports waits whose condition was never met: the agent resumed only because the task was killed. */
function checkEarlierWaits(session: Session): Finding[] {
  return session.turns.flatMap((turn, index) => {
    const nextTurn = session.turns[index + 1];
    const tasks = turn.end?.liveTasks ?? [];
    if (!nextTurn || !tasks.every((task) => getTaskBound(task) === 'none')) return [];
    const endedBeforeNextTurn = (task: Task): boolean =>
      (task.end?.status === 'killed' || task.end?.status === 'ended') && (task.end.line ?? 0) <= (nextTurn.line ?? 0);
    const killedTasks = tasks.filter(endedBeforeNextTurn);
    if (killedTasks.length === 0 || !classifyTurnEnd(turn)?.passive) return [];
    return killedTasks.map((task) => ({
      ...createFinding(task, `An earlier turn ended to wait for ${describeOperation(task)}`),
      evidence: [`It said: "${classifyTurnEnd(turn)?.sentence}"`, 'The task was killed before its condition was met.'],
      at: toIsoTime(turn.end?.at),
      lost: { ms: getElapsedMs(turn.end?.at, task.end?.at) },
      resolved: true,
    }));
  });
}

/** Cached because a stuck wait is reported on every rule evaluation. */
const hazardCache = new WeakMap<Operation, ReturnType<typeof checkCommandCached>>();

function createFinding(operation: Operation, subject: string): Omit<Finding, 'evidence'> {
  const { observedWait } = operation;
  const isLoop = !observedWait && getCommandFacts(operation)?.lifetime.kind === 'unbounded';
  const hazard = hazardCache
    .getOrInsertComputed(operation, ({ command = '' }) => checkCommandCached(command))
    .find(({ rule }) => rule === (isLoop ? 'unbounded-loop' : 'endless-command'));
  return {
    key: `stuck-watch:${operation.id}`,
    rule: 'stuck-watch',
    severity: 'error',
    message: `${subject}, ${isLoop ? 'a loop with no bound' : `which ${observedWait?.description ?? 'never ends by itself'}`}.`,
    ...toFindingSubject(operation),
    fix:
      isLoop && hazard
        ? hazard.fix
        : (observedWait?.fix ?? `Do not wait for it to end: check for what you need, with a deadline. ${JOB_ADVICE}`),
    replacement: isLoop ? hazard?.replacement : undefined,
  };
}
