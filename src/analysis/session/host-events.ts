import type { Action } from '../../core/actions.js';
import type { HostEvent } from '../../core/events.js';
import type { ProcessSample } from '../../core/process-sample.js';
import type { Session, TranscriptPosition } from './state.js';
import { dropTasks, endTask } from './tasks.js';
import { endTurn, getLastTurn, startTurn } from './turns.js';
import { resetProcessCounters } from './usage.js';
import { appendToWorkLog, getLoggedCalls } from './work-log.js';

/** Applies what the monitor has observed or done, as opposed to what the transcript says. */
export function applyHostEvent(session: Session, event: HostEvent, position: TranscriptPosition): void {
  switch (event.type) {
    case 'process-sample':
      applySample(session, event.sample, position);
      return;
    case 'action':
      applyAction(session, event.action, position);
      return;
    case 'agent-started':
      resetProcessState(session, position);
      session.hasExternalInput = event.hasExternalInput;
      session.usage.inherited = event.resumed && !session.ownsAgent;
      session.ownsAgent = session.isMonitoredLive = true;
      session.phase = 'live';
      session.launchedAt = session.now;
      session.lastEventAt =
        session.lastActivityAt =
        session.taskStoppedAt =
        session.exitFailure =
        session.sample =
          undefined;
      if (session.turns.length > 0) startTurn(session, position);
      return;
    case 'agent-exited':
      // A result that was deferred for a subagent may never be written.
      if (!event.failure && getLastTurn(session)?.text !== undefined)
        endTurn(session, { type: 'turn-ended' }, position);
      session.phase = 'exited';
      session.exitFailure = event.failure;
      return;
    case 'input-ended':
      if (session.phase === 'live') session.phase = 'saved';
      return;
    case 'silence-observed':
      session.trailingSilence = event;
      return;
    case 'records-lost':
      session.isEndUnreadable = event.isEndUnreadable;
      for (const taskId of event.taskIds) markEndLost(session, taskId);
      return;
    case 'input-resumed':
      session.phase = 'live';
      return;
    case 'session-identified':
      session.agent = event.agent;
      session.id = event.id;
      return;
    case 'process-attached': {
      const inherited = [...session.liveTasks].filter(({ at = 0 }) => at < event.startedAfter);
      dropTasks(session, inherited, { at: event.startedAt, line: undefined });
      return;
    }
    case 'process-detached':
      session.sample = undefined;
      return;
  }
}

function markEndLost({ tasks, agent }: Session, taskId: string): void {
  const task = tasks.get(taskId);
  // Unless the agent reports the ends of tasks, a kill is inferred from the lack of any other end.
  const isEndInferred = task?.end?.status === 'killed' && !agent.resumesOnTaskEnd;
  if (!task || (task.end && !isEndInferred)) return;
  task.endUnobservable = true;
  if (task.end) task.end.status = 'ended';
}

function applySample(session: Session, sample: ProcessSample, position: TranscriptPosition): void {
  // The agent needs time to report a command's exit, and a command may be idle intermittently.
  for (const id of session.sample?.operations.keys() ?? []) {
    const operationSample = sample.operations.get(id);
    const isOpen = session.calls.has(id) || (session.tasks.has(id) && !session.tasks.get(id)?.end);
    if (operationSample ? operationSample.working && session.calls.has(id) : isOpen)
      session.lastActivityAt = session.now;
  }
  session.sample = sample;
  if (sample.hosted) session.hasExternalInput = true;
  // Process activity is not progress while the agent waits for the model.
  if (sample.otherWork && (session.calls.size > 0 || getLastTurn(session)?.end)) session.lastActivityAt = session.now;
  for (const [id, { observedWait, isListening }] of sample.operations) {
    const operation = session.tasks.get(id) ?? session.calls.get(id);
    if (!operation) continue;
    operation.hasObservedProcesses = true;
    operation.observedWait = observedWait;
    if (isListening && operation.form === 'task') operation.hasListened = true;
  }
  // A task that disappears now was killed, and has not finished.
  if (session.agent.killsTasksAtExit && !session.hasExternalInput && getLastTurn(session)?.end) return;
  // If the transcript has a task's pid but not its end, the process table shows the end.
  for (const task of session.phase === 'live' ? session.liveTasks : []) {
    if (task.pid === undefined || session.agent.resumesOnTaskEnd) continue;
    if (sample.operations.has(task.id)) task.endUnobservable = false;
    else endTask(session, task.id, 'ended', position);
  }
}

function applyAction(session: Session, action: Action, position: TranscriptPosition): void {
  session.actions.push(action);
  if (action.type === 'resume' || action.type === 'stop-processes' || action.survivors?.length) return;
  const stoppedCall = getLoggedCalls(session).findLast(({ id }) => id === action.callId);
  if (stoppedCall) stoppedCall.wasStopped = true;
  const targetTask = session.tasks.get(action.taskId ?? '');
  for (const task of action.type === 'end-run' ? [...session.liveTasks] : targetTask ? [targetTask] : []) {
    endTask(session, task.id, 'stopped', position);
    // The agent may already have reported it as failed.
    if (task.end?.status === 'failed') appendToWorkLog(session, { type: 'task-termination', task });
    if (task.end) task.end.status = 'stopped';
  }
  if (action.type === 'stop-task' && (session.lastModelEventAt ?? 0) <= Date.parse(action.at))
    session.taskStoppedAt = session.now;
}

export function resetProcessState(session: Session, position: TranscriptPosition): void {
  dropTasks(session, session.liveTasks, position);
  session.calls.clear();
  session.workLog = [];
  session.polling = undefined;
  session.resumePending = false;
  resetProcessCounters(session.usage);
}
