// A session file, and the stream of some versions, leave out the calls of subagents. Their own logs have them.
import { basename } from 'node:path';
import { getOriginId } from '../analysis/session/operations.js';
import { type Operation, type Session, setBounded } from '../analysis/session/state.js';
import type { TranscriptEvent } from '../core/events.js';
import { createFileTail, type FileTail } from '../input/file-tail.js';
import { createLogSearch, findLogs } from '../input/find-logs.js';
import { createFramer } from '../input/framer.js';
import { createDetector } from './transcript.js';

interface SubagentEvent {
  event: TranscriptEvent;
  at: number | undefined;
}

interface FollowedLog {
  /** The task or the foreground call that runs the subagent. */
  owner: Operation;
  tail: FileTail;
  /** Read at the previous poll. The delay lets the main input report the same calls first. */
  pending: SubagentEvent[];
  /** By the id of each call and task that is open, the event that ends it. */
  closingEvents: Map<string, TranscriptEvent>;
}

const mayRunSubagent = (operation: Operation): boolean =>
  operation.form === 'task'
    ? operation.kind === 'agent'
    : operation.event.kind === 'other' && operation.event.subagent === undefined;

/** Reads the calls and tasks of one session's live subagents. */
export class SubagentLogs {
  readonly #logs = new Map<string, FollowedLog>();
  /** Calls that the main input has reported. */
  readonly #reportedCallIds = new Map<string, true>();

  recordReportedCall(callId: string): void {
    setBounded(this.#reportedCallIds, callId, true);
  }

  /** Returns the new events of the logs in `directory` that `session` lacks. */
  poll(session: Session, directory: string): SubagentEvent[] {
    const followed = new Set(this.#logs.values().map(({ owner }) => owner));
    const owners = [...session.liveTasks, ...session.calls.values()].filter(
      (operation) => mayRunSubagent(operation) && !followed.has(operation),
    );
    for (const file of owners.length > 0 ? findLogs(directory, createLogSearch()) : []) {
      if (file.kind !== 'file' || file.isAmbiguous || this.#logs.has(file.path)) continue;
      // A background subagent's log is named after its task. One in the foreground has only an open call.
      const task = session.tasks.values().find(({ kind, id }) => kind === 'agent' && basename(file.path).includes(id));
      const index = owners.findIndex((owner) =>
        task ? owner === task : owner.form === 'call' && file.modifiedAt >= (owner.at ?? 0),
      );
      const [owner] = index < 0 ? [] : owners.splice(index, 1);
      if (owner) this.#logs.set(file.path, followLog(file.path, owner));
    }
    return [...this.#logs].flatMap(([path, log]) => {
      const { owner, closingEvents } = log;
      if (owner.form === 'task' ? owner.end : !session.calls.has(owner.id)) {
        this.#logs.delete(path);
        return Array.from(closingEvents.values(), (event) => ({ event, at: undefined }));
      }
      const events = log.pending.splice(0).filter(({ event }) => this.#trackEvent(event, closingEvents));
      log.tail.poll();
      return events;
    });
  }

  /** Updates `closingEvents`. Returns false for an event that is not to be applied. */
  #trackEvent(event: TranscriptEvent, closingEvents: FollowedLog['closingEvents']): boolean {
    if ('callId' in event && this.#reportedCallIds.has(event.callId ?? '')) return false;
    switch (event.type) {
      case 'call-started': {
        const { callId } = event;
        closingEvents.set(callId, { type: 'call-ended', callId, outcome: 'error', digest: () => callId });
        return true;
      }
      case 'task-started':
        if (event.kind === 'wakeup') return false;
        closingEvents.set(event.taskId, { type: 'task-ended', taskId: event.taskId, status: 'ended' });
        return true;
      case 'call-ended':
        return closingEvents.delete(event.callId);
      case 'task-ended':
        return closingEvents.delete(event.taskId);
      default:
        return false;
    }
  }
}

function followLog(path: string, owner: Operation): FollowedLog {
  const pending: SubagentEvent[] = [];
  const parseRecord = createDetector();
  const subagent = getOriginId(owner);
  const framer = createFramer({
    onRecord(record) {
      const { events = [], at } = parseRecord(record) ?? {};
      for (const event of events)
        pending.push({ event: event.type === 'call-started' ? { ...event, subagent } : event, at });
    },
    onSkip() {},
  });
  const tail = createFileTail(path, { onData: (chunk) => framer.push(chunk), onReset() {} });
  return { owner, tail, pending, closingEvents: new Map() };
}
