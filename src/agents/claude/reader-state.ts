import type { CallStarted, TaskKind } from '../../core/events.js';
import type { JsonRecord } from '../../core/json.js';

/** Per-session state that the reader keeps between records. */
export interface ReaderState {
  calls: Map<string, CallStarted>;
  hasCalls: boolean;
  /** Calls whose denial has been read. The `result` record lists them again. */
  deniedCallIds: Set<string>;
  /** `task_started` records of commands that may yet move to the background. */
  foregroundTasks: Map<string, JsonRecord>;
  /** The tasks that this session's own calls have started. */
  startedTasks: Map<string, TaskKind>;
  /** Tasks whose notification has been queued and not yet delivered. */
  queuedTaskIds: Set<string>;
  /** Number of messages queued for the model, according to the queue records. */
  queueLength: number;
  /** The next message was dequeued for the model, even if it is marked as meta. */
  dequeued: boolean;
  /** The user has exited, so the next prompt goes to a new process. */
  exited: boolean;
  /** A teammate or another session that can resume the agent is already among its tasks. */
  hasPeers: boolean;
  /** The stream has `task_*` records, so it will show tasks' ends. */
  announcesTasks: boolean;
  /** A subagent's file is a session only when it is read without its parent's records. */
  hasMainRecords: boolean;
  /** The main agent has written text since its last tool call. */
  hasText: boolean;
  /** The main agent has produced a message since the turn began. */
  hasActivity: boolean;
  /** Epoch ms, from the last `rate_limit_event` if that refused a request. */
  quotaResetsAt: number | undefined;
  version: string | undefined;
  model: string | undefined;
}

export const createReaderState = (): ReaderState => ({
  calls: new Map(),
  hasCalls: false,
  deniedCallIds: new Set(),
  foregroundTasks: new Map(),
  startedTasks: new Map(),
  queuedTaskIds: new Set(),
  queueLength: 0,
  dequeued: false,
  exited: false,
  hasPeers: false,
  announcesTasks: false,
  hasMainRecords: false,
  hasText: false,
  hasActivity: false,
  quotaResetsAt: undefined,
  version: undefined,
  model: undefined,
});
