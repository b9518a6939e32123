import type { CommandFacts, ReadOnlyCommandFacts } from '../../core/command.js';
import type { CallStarted, TaskEndStatus, TaskKind } from '../../core/events.js';
import type { ObservedWait } from '../../core/process-sample.js';
import type { Usage } from './usage.js';

export interface TranscriptPosition {
  at: number | undefined;
  line: number | undefined;
}

interface OperationFields extends TranscriptPosition {
  id: string;
  command: string | undefined;
  description: string | undefined;
  /** Maximum duration from `at`, as the model declared it to the tool. */
  deadlineMs: number | undefined;
  /** Computed on first use; see `matchesHazardPrefilter`, `getReadOnlyFacts` and `getCommandFacts`. */
  readOnlyFacts: ReadOnlyCommandFacts | false | undefined;
  matchesPrefilter: boolean | undefined;
  facts: CommandFacts | undefined;
  hasObservedProcesses: boolean;
  /** As of the last sample that had its processes. */
  observedWait?: ObservedWait | undefined;
}

export interface Call extends OperationFields {
  form: 'call';
  event: CallStarted;
  /** The model requests since the previous step of any thread. */
  usage: Usage;
}

export interface Task extends OperationFields {
  form: 'task';
  kind: TaskKind;
  callId: string | undefined;
  /** The subagent that started it, if any. */
  subagent: string | undefined;
  /** A sample has shown it with a listening port. */
  hasListened?: boolean;
  outputFile: string | undefined;
  pid: number | undefined;
  endUnobservable: boolean;
  /** The timeout that the model gave a background command. Only some versions enforce it, so it is not a bound. */
  backgroundTimeoutMs: number | undefined;
  end: (TranscriptPosition & { status: TaskEndStatus }) | undefined;
}

/** Something that the agent can wait for. */
export type Operation = Call | Task;
