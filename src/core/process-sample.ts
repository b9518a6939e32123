/** State of the process that could satisfy a wait. `gone` requires that the waiter has probed since it exited. */
export type Producer = { state: 'alive' } | { state: 'unknown' } | { state: 'gone'; proof: string };

/** A wait with no bound that the process table shows and the command's text does not. */
export interface ObservedWait {
  /** Changes when the command goes on to another wait. */
  id: string;
  /** `blocked`: on a stdin, a terminal or a lock. */
  kind: 'loop' | 'follower' | 'server' | 'blocked';
  /** A predicate with the command as its subject: "is in a loop with no bound in wait.sh". */
  description: string;
  fix?: string;
}

/** The processes of one task or open call. */
export interface OperationSample {
  pids: number[];
  /** It is running something other than its wait, such as a build before or after a loop. */
  working: boolean;
  /** Its listening ports, if it is an idle server; otherwise empty. */
  idlePorts: number[];
  /** It has a listening port, idle or not. Measured only after the agent's final message. */
  isListening?: boolean;
  /** It matches `--keep`. */
  kept: boolean;
  producer: Producer;
  observedWait?: ObservedWait | undefined;
}

/**
 * Whether an orphan has finite work left. `progressing`: it was seen to work recently. `presumed`: it has not been
 * seen to work, but it is in a scripted sleep, has a connection, or has not been idle for long. `quiet`: a command
 * that the model detached has been idle for long. `none`: a server, a loop with no bound, or an idle daemon.
 */
export type RemainingWork = 'progressing' | 'presumed' | 'quiet' | 'none';

/** A process of the run that outlived its command, with its descendants. */
export interface OrphanSample {
  pid: number;
  pids: number[];
  commandLine: string;
  /** The agent's command that started it, and that command's transcript line. */
  startedBy?: { command: string; line?: number | undefined } | undefined;
  ports: number[];
  /** The agent's pipes that it holds open. */
  heldStreams: string[];
  /** It has had no recent CPU or write activity. */
  idle: boolean;
  /** Measured only while it could be stopped: once the turn is over, or while its call is open. */
  remainingWork?: RemainingWork | undefined;
  /** A tool call cannot return while it holds `heldStreams` open. */
  blocksCall: boolean;
  /** The task whose work it continues although that task was stopped. */
  stoppedTaskId?: string | undefined;
}

/** A snapshot of a run's processes, attributed to the tasks and calls that started them. */
export interface ProcessSample {
  /** By task or call id. Absent: no process was found for it. */
  operations: ReadonlyMap<string, OperationSample>;
  orphans: OrphanSample[];
  /** A process is active that belongs to no task or call. The agent's helper processes are excluded. */
  otherWork: boolean;
  /** A durable job that the agent started is running. Measured only while the agent repeats itself. */
  hasRunningJobs?: boolean;
  readingStdin: boolean;
  /** The command has started an agent that reads its prompts from stuckwatch's stdin. */
  hosted?: boolean;
}
