import type { TaskEndStatus, TaskKind, TaskStarted, TranscriptEvent } from '../../core/events.js';
import type { ReaderState } from './reader-state.js';

type TaskEnded = Extract<TranscriptEvent, { type: 'task-ended' }>;

/** Some versions never record a delivery. */
const MAX_QUEUE_SIZE = 1000;

const TASK_END_BY_STATUS = new Map<unknown, TaskEndStatus>([
  ['completed', 'completed'],
  ['success', 'completed'],
  ['failed', 'failed'],
  ['error', 'failed'],
  ['killed', 'killed'],
  ['timeout', 'killed'],
  ['timed out', 'killed'],
  ['expired', 'killed'],
  ['stopped', 'stopped'],
  ['cancelled', 'stopped'],
  ['canceled', 'stopped'],
]);

/** `undefined` for a status that is not an end, such as `running`. */
export const toTaskEndStatus = (status: unknown): TaskEndStatus | undefined => TASK_END_BY_STATUS.get(status);

const NOTIFICATION = /<(?:task|agent|bash)-notification>/;
const LEADING_NOTIFICATION =
  /^\s*(?:<system-reminder>[^<]{0,2000}|\[SYSTEM[^<]{0,2000})?<(?:task|agent|bash)-notification>/;
const TASK_ID = /<(?:task|agent|shell)-id>([^<]{1,100})</g;
const FREE_TEXT = /<(?:summary|result|event)>/;
/** A session file records a Monitor's end only as its last event. */
const MONITOR_ENDED = /<event>\[Monitor (stopped|timed out|expired)/;
const STILL_WAITING = /<note>[^<]{0,60}background work of its own still running/;

/**
 * The task events in a message that the CLI queued for the model. Empty for a prompt that only quotes a notification.
 */
function readNotifications(text: string): (TaskStarted | TaskEnded)[] {
  if (!LEADING_NOTIFICATION.test(text)) return [];
  return text
    .split(NOTIFICATION)
    .slice(1)
    .flatMap((block): (TaskStarted | TaskEnded)[] => {
      const header = block.split(FREE_TEXT, 1)[0] as string;
      const ids = [...header.matchAll(TASK_ID)].map(([, id]) => id as string);
      // Such a subagent runs again when that work ends.
      if (STILL_WAITING.test(block)) return [];
      const status = toTaskEndStatus(/<status>(\w+)</.exec(header)?.[1] ?? MONITOR_ENDED.exec(block)?.[1]);
      if (status) return ids.map((taskId) => ({ type: 'task-ended', taskId, status }));
      // An event shows that its Monitor is running, even if the log begins after its start.
      return block.includes('<event>') ? ids.map((taskId) => createInferredTask(taskId, 'monitor')) : [];
    });
}

/** A task with no start record: it may resume the agent, and nothing else is known about it. */
export const createInferredTask = (taskId: string, kind: TaskKind): TaskStarted => ({
  type: 'task-started',
  taskId,
  kind,
  endUnobservable: true,
});

/**
 * A notification is recorded when it is queued and again when it is delivered. Its subagent may have been restarted in
 * between, so only the first record counts.
 */
export function readDelivery(text: string, state: ReaderState, events: TranscriptEvent[]): void {
  for (const event of readNotifications(text)) if (!state.queuedTaskIds.delete(event.taskId)) events.push(event);
}

export function readQueueOperation(
  operation: unknown,
  text: string,
  state: ReaderState,
  events: TranscriptEvent[],
): void {
  // The queue is read this way only between turns.
  if (operation === 'dequeue' && state.hasText) events.push(createTurnEndedEvent(state));
  state.dequeued ||= operation === 'dequeue';
  state.queueLength = Math.max(0, state.queueLength + (operation === 'enqueue' ? 1 : -1));
  if (operation !== 'enqueue') return;
  for (const event of readNotifications(text)) {
    if (state.queuedTaskIds.size >= MAX_QUEUE_SIZE) state.queuedTaskIds.clear();
    state.queuedTaskIds.add(event.taskId);
    events.push(event);
  }
}

/**
 * One notification is delivered per turn, so more may be queued. Both conditions are needed: some versions do not
 * record a delivery, and others do not record a dequeue. A subagent's own file ends with a report to its parent.
 */
export function createTurnEndedEvent(state: ReaderState, hasPendingWork = false): TranscriptEvent {
  const isQueued = state.queueLength > 0 && [...state.queuedTaskIds].some((id) => state.startedTasks.has(id));
  return { type: 'turn-ended', willResume: hasPendingWork || isQueued || !state.hasMainRecords };
}
