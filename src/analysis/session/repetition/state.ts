import type { CallEnded } from '../../../core/events.js';
import type { Call, Task, TranscriptPosition } from '../operation-state.js';
import type { Usage } from '../usage.js';

/** What a thread can repeat: a tool call, or the message that ended a turn. */
export type StepSubject = Call | { form: 'message'; text: string };

/** A recent call with its result, or a recent message. */
export interface Step extends TranscriptPosition {
  subject: StepSubject;
  result: CallEnded | undefined;
  /** Its occurrences in the thread's current sequence, including the one before the sequence's first repeat. */
  count: number;
}

/** Consecutive steps of one thread, each of which repeats a recent step. */
export interface RepeatSequence extends TranscriptPosition {
  id: string;
  subagent: string | undefined;
  /** The most frequent step, and its number of occurrences. */
  subject: StepSubject;
  count: number;
  /** The distinct steps, in order: more than one for a cycle. */
  cycle: StepSubject[];
  /** True if it contains no-op commands that differ in their text. */
  hasVaryingNoOps: boolean;
  /** A hook or a goal has made the agent continue during it. */
  isForced: boolean;
  /** For polls: the polled task, if known. */
  poll: { task: Task | undefined } | undefined;
  /** True if work was running at every repeat. */
  isBesideWork: boolean;
  endedAt: number | undefined;
  /** The model requests that produced the repeats. */
  usage: Usage;
  /** Repeats since the last pause or running work. Compared with `--max-repeats`. */
  unpausedCount: number;
  /** Time spent repeating with no work running. Compared with `--max-wait`. */
  idleMs: number;
  /** Time spent repeating while work with no deadline ran. Compared with `--max-work`. */
  workMs: number;
}

/** The main agent or one subagent. */
export interface Thread {
  /** Distinct steps, least recent first. */
  steps: Step[];
  sequence: RepeatSequence | undefined;
  lastStepAt: number | undefined;
  /** A person, a host or a task has started a turn since the last step. */
  hasNewInput: boolean;
}

export interface RepetitionState {
  /** By subagent id. The key of the main thread is `undefined`. */
  threads: Map<string | undefined, Thread>;
  sequences: RepeatSequence[];
  /** The number of sequences ever started, which gives each its id. */
  sequenceCount: number;
  /** The part of `UsageState.requests` that belongs to a step. */
  assignedUsage: Usage;
}

export const createRepetitionState = (): RepetitionState => ({
  threads: new Map(),
  sequences: [],
  sequenceCount: 0,
  assignedUsage: { tokens: 0, costUsd: 0 },
});
