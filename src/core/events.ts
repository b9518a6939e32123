import type { Action } from './actions.js';
import type { AgentTraits } from './agent-traits.js';
import type { ProcessSample } from './process-sample.js';

export type TaskKind = 'shell' | 'agent' | 'monitor' | 'wakeup' | 'other';

/** `killed`: by the CLI. `stopped`: by the model or stuckwatch. `ended`: the cause is unknown. */
export type TaskEndStatus = 'completed' | 'failed' | 'stopped' | 'killed' | 'ended';

export interface AgentError {
  kind: 'quota' | 'auth' | 'api' | 'limit' | 'other';
  message: string;
}

/** One model request. Repeats of a `requestId` replace each other. Tokens include cached input. */
export interface UsageEvent {
  type: 'usage';
  requestId?: string;
  tokens: number;
  costUsd?: number;
  estimated?: boolean;
  /** The model has no list price. A cost limit adds `surchargeUsd` to `costUsd`; reports do not. */
  unpriced?: { model: string | undefined; surchargeUsd: number };
  /** It is the sum of all requests of the process, including those that were reported singly. */
  coversProcess?: boolean;
  isSubagent?: boolean;
}

export interface CallStarted {
  type: 'call-started';
  callId: string;
  tool: string;
  /** `poll` queries a task, `sleep` only waits, and `read` modifies nothing in the project. */
  kind: 'shell' | 'poll' | 'sleep' | 'read' | 'other';
  /** Equal for calls with the same arguments. */
  signature: string;
  /** All arguments, if `signature` holds only some. Lazy, as they may contain a whole file. */
  fullSignature?: () => string;
  /** Shell calls: the command as the model wrote it, without the CLI's `bash -lc` wrapper. */
  command?: string;
  description?: string;
  /** Polls: the task that is queried. */
  taskId?: string;
  /** The timeout that the model declared. Never the CLI's default. */
  timeoutMs?: number;
  /** The model requested background execution. */
  background?: boolean;
  /** The tool terminates the command at its own deadline, as Monitor does. */
  selfLimiting?: boolean;
  /** Identifies the subagent that made the call, if any. */
  subagent?: string;
  /** Known only from the process table. The transcript reports the same call after it has ended. */
  observed?: boolean;
}

export interface CallEnded {
  type: 'call-ended';
  callId: string;
  /** Equal for results that differ only in timings and ids. Lazy, as only repeated calls need it. */
  digest: () => string;
  /** `denied`: a permission check or a sandbox refused the call. */
  outcome: 'ok' | 'error' | 'timed-out' | 'denied';
}

/** A background task started. A repeated event with the same `taskId` adds details. */
export interface TaskStarted {
  type: 'task-started';
  taskId: string;
  kind: TaskKind;
  /** The call that started it, which supplies the command and description unless they are given here. */
  callId?: string;
  command?: string;
  description?: string;
  /** Maximum time until the task ends or fires. */
  deadlineMs?: number;
  outputFile?: string;
  /** The operating-system pid, if the agent reports one. */
  pid?: number;
  /** The format may not record this task's end, so a missing end event proves nothing. */
  endUnobservable?: boolean;
  /** An ended task is running again, as when a subagent receives another message. */
  restarted?: boolean;
  /** The agent reuses ids, so an ended task with this `taskId` is another task. */
  mayReuseId?: boolean;
}

/** What an adapter reads from a transcript. */
export type TranscriptEvent =
  /** `interactive`: a user is at the terminal. `launch`: a new CLI process, so earlier tasks no longer exist. */
  | { type: 'session-info'; version?: string; model?: string; cwd?: string; interactive?: boolean; launch?: boolean }
  /** The CLI has written its exit records. */
  | { type: 'session-closed' }
  /** A prompt or a wake-up reached the main agent. */
  | { type: 'turn-started' }
  /** The last `turn-ended` was not final: a Stop hook has blocked it. */
  | { type: 'turn-continued' }
  /** Text from the main agent. With `append`, it continues the previous text. */
  | { type: 'text'; text: string; append?: boolean }
  /** Activity with no other meaning: thinking, a partial message, a subagent's text. */
  | { type: 'activity' }
  | CallStarted
  | CallEnded
  /** A denial that is reported apart from the call's result, before or after it. */
  | { type: 'call-denied'; callId: string; tool: string }
  /** The subagent that the call `callId` started has given its final message. */
  | { type: 'subagent-reported'; callId: string; text: string }
  | TaskStarted
  | { type: 'task-ended'; taskId: string; status: TaskEndStatus }
  /** All running background tasks: any other has ended. */
  | { type: 'tasks-listed'; taskIds: string[] }
  /** The final message is `text`, or the turn's last `text` event. `willResume`: a turn follows regardless of tasks. */
  | { type: 'turn-ended'; text?: string; error?: AgentError; interrupted?: boolean; willResume?: boolean }
  /** The CLI will retry the model request. This is not progress, and not a stall until `delayMs` has elapsed. */
  | { type: 'retry'; delayMs?: number; error?: AgentError }
  | UsageEvent
  /** Cumulative totals as the CLI reports them. Some CLIs reset them on resume. */
  | { type: 'totals'; tokens?: number; costUsd?: number };

/** What the monitor itself observes. */
export type HostEvent =
  /** `paused`: the time since the last event does not count, as after a system suspend or stdout back-pressure. */
  | { type: 'tick'; paused?: boolean }
  | { type: 'process-sample'; sample: ProcessSample }
  | { type: 'action'; action: Action }
  /** `hasExternalInput`: a user or a host starts the turns. `resumed`: the session has history that was not read. */
  | { type: 'agent-started'; hasExternalInput: boolean; resumed: boolean }
  /** `failure` describes a non-zero exit status. */
  | { type: 'agent-exited'; failure?: string | undefined }
  | { type: 'input-ended' }
  /** A saved log went on for `durationMs` after the session's last record: until the agent's exit, if `hasExited`. */
  | { type: 'silence-observed'; durationMs: number; hasExited: boolean }
  /** Records could not be read. They may have held the end of these tasks, or the end of the session. */
  | { type: 'records-lost'; taskIds: string[]; isEndUnreadable: boolean }
  /** The session goes on after `input-ended` or `agent-exited`. */
  | { type: 'input-resumed' }
  /** The first record of the session, or a fork or resume that changes its id. */
  | { type: 'session-identified'; agent: AgentTraits; id: string | undefined }
  /** The agent's process was found. Tasks from before `startedAfter` belong to an earlier process. */
  | { type: 'process-attached'; startedAt: number; startedAfter: number }
  /** The agent's process is gone or has another session now, so the last sample is invalid. */
  | { type: 'process-detached' };

export type SessionEvent = TranscriptEvent | HostEvent;

/** The time (epoch ms) and input line of an event, if known. */
export interface EventStamp {
  at?: number | undefined;
  line?: number | undefined;
}
