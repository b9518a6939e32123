import type { Operation, Session } from '../../../analysis/session/state.js';
import type { WaitTarget } from '../../../core/command.js';
import type { ObservedWait, Producer } from '../../../core/process-sample.js';
import type { ProcessInfo } from '../../../process/table.js';
import type { ProcessAttribution, ProcessGroup } from '../attribution.js';
import type { WaitLocator } from '../inside-wait.js';
import type { JobExits } from '../job-exits.js';
import type { ProcessDetailCache } from '../process-detail-cache.js';
import type { WaitMember } from '../process-kinds.js';

export interface ObserverContext {
  session: Session;
  attribution: ProcessAttribution;
  detailCache: ProcessDetailCache;
  jobExits: JobExits;
  rootPid: number;
  now: number;
  /** The time of the previous sample. */
  previousAt: number;
  /** The run's processes in the previous sample. */
  previousTable: readonly ProcessInfo[];
  /** Processes below the agent that are neither its helpers nor tied to a call or a task. */
  getUnattributedWork(): ProcessInfo[];
  /** Durable jobs are not among the run's processes, and any of them may be a loop's producer. */
  hasJobs(): boolean;
}

/** One wait at one sample. */
export interface WaitContext extends ObserverContext {
  waiter: Operation;
  members: WaitMember[];
  locator: WaitLocator;
  /** The wait is nested in a command or script that may have started its producer. */
  mayFollowWork: boolean;
  /** Everything in the run but the wait itself and the agent's polls. */
  otherGroups: ProcessGroup[];
  /** By absolute path of an awaited file, the `originOf` each command that was seen with it open for writing. */
  seenWriters: Map<string, Set<string>>;
}

/** A wait that only the process table shows, at one sample. */
export interface WaitObservation {
  wait: ObservedWait;
  producer: Producer;
  /** False while the position is not verified, as during a loop's test. */
  isInside: boolean;
}

export type TargetState =
  /** Something may still change the target, which resets `--max-wait`. `process`: while it lives, the state holds. */
  | { state: 'alive'; process?: ProcessInfo }
  | { state: 'unknown' }
  /** Nothing can change the target. `finalAt`: when its producer had ended at the latest. */
  | { state: 'final'; proof: string; finalAt?: number };

export type Target<Kind extends WaitTarget['kind']> = Extract<WaitTarget, { kind: Kind }>;

export const ALIVE = { state: 'alive' } as const;
export const UNKNOWN = { state: 'unknown' } as const;
