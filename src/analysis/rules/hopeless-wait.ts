import type { Finding } from '../../core/findings.js';
import { describeOperation, getTaskBound, isIndefinite } from '../session/operations.js';
import type { Operation } from '../session/state.js';
import { getFinalTurnEnd } from '../session/turns.js';
import { expandSubagentWaits, getBlockingOperations, getWaitTimer } from '../session/waits.js';
import { checkCommand } from './check-command.js';
import { getElapsedMs, type SessionRule, toFindingSubject, toIsoTime } from './session-rule.js';

export const hopelessWaitRule: SessionRule = {
  id: 'hopeless-wait',
  check(session): Finding[] {
    const ending = getFinalTurnEnd(session);
    if (
      !session.sample ||
      session.phase === 'exited' ||
      (ending && !(ending.passive && session.agent.resumesOnTaskEnd))
    )
      return [];
    const blockingOperations = expandSubagentWaits(session, getBlockingOperations(session));
    const getSample = (operation: Operation) => session.sample?.operations.get(operation.id);
    // A healthy blocking operation will resume the agent, and ending the run would lose its work.
    const isHealthy = (operation: Operation): boolean =>
      getSample(operation)?.producer.state !== 'gone' &&
      (getTaskBound(operation) !== 'none' ||
        !isIndefinite(operation) ||
        getSample(operation)?.working === true ||
        getSample(operation)?.producer.state === 'alive');
    if (blockingOperations.some(isHealthy)) return [];
    return blockingOperations.flatMap((operation) => {
      const producer = getSample(operation)?.producer;
      if (producer?.state !== 'gone') return [];
      const { observedWait } = operation;
      const since = getWaitTimer(session, operation)?.startedAt;
      const selfMatch = checkCommand(operation.command ?? '').find(({ rule }) => rule === 'self-matching-wait');
      return {
        key: `hopeless-wait:${operation.id}`,
        rule: 'hopeless-wait',
        severity: 'error',
        message: `The agent waits for ${describeOperation(operation)}, which can never end: ${producer.proof}.`,
        evidence: [
          ...(observedWait && observedWait.kind !== 'blocked' ? [`It ${observedWait.description}.`] : []),
          ...(ending ? [`It said: "${ending.sentence}"`] : []),
        ],
        ...toFindingSubject(operation),
        at: toIsoTime(since),
        lost: { ms: getElapsedMs(since, session.now) },
        fix:
          (observedWait?.kind === 'blocked' ? observedWait.fix : selfMatch?.fix) ??
          "Read the producer's output to see why it ended. Wait on the process itself, not on a sign of its success.",
        replacement: selfMatch?.replacement,
      };
    });
  },
};
