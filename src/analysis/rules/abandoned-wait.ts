import type { Finding } from '../../core/findings.js';
import { type Abandonment, findAbandonment } from '../session/abandonment.js';
import type { Session, Task, Turn, TurnEnd } from '../session/state.js';
import { getFinalTurnEnd } from '../session/turns.js';
import { canStillResume } from './can-resume.js';
import { JOB_ADVICE, type SessionRule, toFindingLocation, toFindingSubject } from './session-rule.js';

const FOREGROUND_ADVICE = `Finish the wait inside the turn, in the foreground and with a deadline. ${JOB_ADVICE}`;
const TIMEOUT_ADVICE = `Check what it waited for. If that needs more time, give the wait a longer timeout. ${JOB_ADVICE}`;

export const abandonedWaitRule: SessionRule = {
  id: 'abandoned-wait',
  check(session): Finding[] {
    const ending = getFinalTurnEnd(session);
    if (!ending || isConversationalReply(session, ending.turn) || canStillResume(session, ending.turn)) return [];
    const abandonment = findAbandonment(session, ending);
    if (!abandonment) return [];
    const { cause, sentence } = abandonment;
    const subject =
      abandonment.cause === 'gave-up-call'
        ? { command: abandonment.call.command }
        : abandonment.task && toFindingSubject(abandonment.task);
    return [
      {
        key: `abandoned-wait:${ending.turn.line ?? ''}:${ending.turn.at ?? ''}`,
        rule: 'abandoned-wait',
        severity: 'error',
        message: describeAbandonment(session, ending.end, abandonment),
        evidence: sentence ? [`${cause === 'subagent-wait' ? 'The subagent' : 'It'} said: "${sentence}"`] : [],
        ...subject,
        ...toFindingLocation({ line: ending.turn.textLine, at: ending.end.at }),
        fix: cause === 'gave-up-task' || cause === 'gave-up-call' ? TIMEOUT_ADVICE : FOREGROUND_ADVICE,
      },
    ];
  },
};

/** True if `turn` is an interactive reply that started no work, so it can only be waiting for the user. */
const isConversationalReply = (session: Session, turn: Turn): boolean =>
  session.hasExternalInput &&
  !session.ownsAgent &&
  session.turns.length > 1 &&
  !turn.hasMutatingCall &&
  turn.end?.liveTasks.length === 0;

function describeAbandonment(session: Session, end: TurnEnd, abandonment: Abandonment): string {
  switch (abandonment.cause) {
    case 'passive-wait':
      return `The agent ended its turn saying that it waits, but ${describeMissedWakeUp(session, end, abandonment.task)}.`;
    case 'killed-at-exit':
      return `The agent ended its turn before its work was done: ${describeTaskAtExit(abandonment.task)}.`;
    case 'subagent-wait':
      return abandonment.task
        ? `A subagent ended before task ${abandonment.task.id} did, so the task was killed and its work was not done.`
        : 'A subagent ended saying that it waits, and its work was not continued.';
    case 'gave-up-task':
      return `The agent gave up after task ${abandonment.task.id}, which it waited for, was ${abandonment.task.end?.status}.`;
    case 'gave-up-call':
      return `The agent gave up after its ${abandonment.call.tool} call ${abandonment.call.wasStopped ? 'was stopped' : 'timed out'}.`;
  }
}

const describeTaskAtExit = ({ id, end }: Task): string =>
  end ? `task ${id} was killed when the agent exited` : `the run ended with task ${id} unfinished`;

function describeMissedWakeUp(session: Session, end: TurnEnd, task: Task | undefined): string {
  if (task) return describeTaskAtExit(task);
  if (end.liveTasks.length > 0 || !session.agent.resumesOnTaskEnd) return 'nothing resumed it';
  return 'no task was running that could resume it';
}
