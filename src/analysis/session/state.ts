import type { Action } from '../../core/actions.js';
import type { AgentTraits } from '../../core/agent-traits.js';
import type { AgentError, CallEnded, CallStarted, TaskEndStatus } from '../../core/events.js';
import type { ProcessSample } from '../../core/process-sample.js';
import type { Call, Task, TranscriptPosition } from './operation-state.js';
import { createRepetitionState, type RepetitionState } from './repetition/state.js';
import { createUsageState, type Usage, type UsageState } from './usage.js';

export type { Call, Operation, Task, TranscriptPosition } from './operation-state.js';

/** Maximum number of turns, ended tasks or repeated-call sequences per session. Bounds memory on any log. */
export const MAX_HISTORY_LENGTH = 2000;

/** Whether a turn ended on a wait. `confidence` is the classifier's probability, and `sentence` states the wait. */
export interface WaitClassification {
  passive: boolean;
  confidence: number;
  sentence: string;
}

export interface TurnEnd extends TranscriptPosition {
  error: AgentError | undefined;
  interrupted: boolean;
  /** Tasks that were running at the turn's final message and did not finish before its end was recorded. */
  liveTasks: Task[];
  /** The transcript shows that the CLI exited after it. */
  closed: boolean;
  /** Computed on first use; see `classifyTurnEnd`. */
  classification: WaitClassification | undefined;
}

export interface Turn extends TranscriptPosition {
  /** The last message since the last tool call. */
  text: string | undefined;
  textLine: number | undefined;
  hasMutatingCall: boolean;
  /** The session's total usage when the turn started. */
  usageBefore: Usage;
  /** Tasks that have ended since the last message, in order. */
  tasksEndedAfterText: Task[];
  end: TurnEnd | undefined;
}

/** How long one wait, including its restarted instances, has blocked the agent. */
export interface WaitTimer {
  startedAt: number;
  blockedMs: number;
  /** The part of `blockedMs` with no activity and no running producer. */
  idleMs: number;
  /** The instance that blocks the agent now, and both durations when it started. */
  instanceId: string;
  blockedBeforeInstanceMs: number;
  idleBeforeInstanceMs: number;
  /** The id of the last `ObservedWait` that `idleMs` has counted. */
  observedWaitId?: string;
}

/** A tool call without its arguments and result. */
export interface LoggedCall
  extends Pick<Call, 'id' | 'command' | 'at' | 'line'>,
    Partial<Pick<Call, 'facts' | 'readOnlyFacts' | 'matchesPrefilter'>>,
    Pick<CallStarted, 'tool' | 'kind' | 'subagent' | 'taskId'> {
  type: 'call';
  outcome: CallEnded['outcome'] | undefined;
  /** stuckwatch stopped its processes. */
  wasStopped?: true;
}

export type WorkLogEntry =
  | LoggedCall
  /** A denial of a call that is not in the log. */
  | { type: 'denial'; tool: string }
  | { type: 'subagent-report'; callId: string; text: string }
  /** The task was killed or stopped. */
  | { type: 'task-termination'; task: Task };

export interface Session {
  agent: AgentTraits;
  id: string | undefined;
  version: string | undefined;
  model: string | undefined;
  cwd: string | undefined;
  /** The transcript has a `session-info` event, possibly with no turn. */
  hasSessionInfo: boolean;
  /** A user or a host starts the turns, so inactivity between turns is not a stall. */
  hasExternalInput: boolean;
  /** stuckwatch started the agent, and so observes its exit. */
  ownsAgent: boolean;
  /** The session is monitored in real time, so its deadlines and processes are evaluated. */
  isMonitoredLive: boolean;

  /** `live` while the input is open, `saved` after it has ended, `exited` once the agent is known to have exited. */
  phase: 'live' | 'saved' | 'exited';
  exitFailure: string | undefined;
  /** How long a saved log went on after the session's last record. */
  trailingSilence: { durationMs: number; hasExited: boolean } | undefined;
  /** Too much of the log was unreadable to tell how the session ended. */
  isEndUnreadable: boolean;
  startedAt: number | undefined;
  now: number | undefined;
  /** Time of the last progress event since this agent process started. */
  lastEventAt: number | undefined;
  /** Time of the last activity of any kind, which may be after `lastEventAt`. */
  lastActivityAt: number | undefined;
  launchedAt: number | undefined;
  /** Retry delays announced since the last event. */
  retryDelayMs: number;
  maxRetryDelayMs: number;
  retrying: boolean;
  retryError: AgentError | undefined;
  /** Time of the model's last prompt, message or tool call. */
  lastModelEventAt: number | undefined;

  turns: Turn[];
  calls: Map<string, Call>;
  /** The last steps since the last prompt, oldest first. They show whether the agent went on after a setback. */
  workLog: WorkLogEntry[];
  /** Records `pastCommands` even if the session is not monitored live. */
  readonly keepsPastCommands: boolean;
  /** Shell calls that have ended, oldest first. Their processes may still be running. */
  pastCommands: (Call & { endedAt: number | undefined })[];
  tasks: Map<string, Task>;
  liveTasks: Set<Task>;
  /** Ends that were read before their task's start. */
  earlyEnds: Map<string, TaskEndStatus>;
  /** A task has ended and the model has not been notified yet. */
  resumePending: boolean;

  /**
   * Set if the agent has polled since its last mutating call. `task` is the polled task, if known. `paused` is true
   * during a read that is not a poll.
   */
  polling: { task: Task | undefined; count: number; paused: boolean } | undefined;
  waitTimers: Map<string, WaitTimer>;
  repetition: RepetitionState;

  usage: UsageState;
  sample: ProcessSample | undefined;
  actions: Action[];
  /** When stuckwatch stopped a task. Cleared when the agent resumes. */
  taskStoppedAt: number | undefined;
}

export function createSession(agent: AgentTraits, keepsPastCommands = false): Session {
  return {
    agent,
    keepsPastCommands,
    id: undefined,
    version: undefined,
    model: undefined,
    cwd: undefined,
    hasSessionInfo: false,
    hasExternalInput: false,
    ownsAgent: false,
    isMonitoredLive: false,
    phase: 'live',
    exitFailure: undefined,
    trailingSilence: undefined,
    isEndUnreadable: false,
    startedAt: undefined,
    now: undefined,
    lastEventAt: undefined,
    lastActivityAt: undefined,
    launchedAt: undefined,
    retryDelayMs: 0,
    maxRetryDelayMs: 0,
    retrying: false,
    retryError: undefined,
    lastModelEventAt: undefined,
    turns: [],
    calls: new Map(),
    workLog: [],
    pastCommands: [],
    tasks: new Map(),
    liveTasks: new Set(),
    earlyEnds: new Map(),
    resumePending: false,
    polling: undefined,
    waitTimers: new Map(),
    repetition: createRepetitionState(),
    usage: createUsageState(),
    sample: undefined,
    actions: [],
    taskStoppedAt: undefined,
  };
}

/** Appends `item`, first dropping the older half of `list` if it has reached `maxLength`. */
export function pushBounded<T>(list: T[], item: T, maxLength = MAX_HISTORY_LENGTH): void {
  if (list.length >= maxLength) list.splice(0, maxLength / 2);
  list.push(item);
}

/** Sets `key`, first deleting the oldest entry if `map` has reached `MAX_HISTORY_LENGTH`. */
export function setBounded<K, V>(map: Map<K, V>, key: K, value: V): void {
  if (map.size >= MAX_HISTORY_LENGTH) map.delete(map.keys().next().value as K);
  map.set(key, value);
}
