// IPC messages between the parent process (the one that the user started) and its subreaper.
import type { InheritedState } from '../launch.js';
import type { ExitStatus } from '../owned-process.js';
import type { Zombie } from '../table.js';
import type { OwnershipRecord } from '../tree.js';

/** What to do if the parent process dies without sending `exit`. */
export interface CleanupPolicy {
  terminateTree: boolean;
  graceMs: number;
  keep: { source: string; flags: string }[];
}

export interface StartRequest {
  type: 'start';
  argv: string[];
  cwd: string;
  env: NodeJS.ProcessEnv;
  runId: string;
  /** For each of the command's descriptors, the subreaper's descriptor that it duplicates. */
  stdio: (number | 'ignore')[];
  /** All descriptors passed to the subreaper. It closes them, as they would otherwise delay a reader's EOF. */
  passedFds: number[];
  inherited: InheritedState;
  cleanupPolicy: CleanupPolicy;
}

/** `disable-cleanup`: a watchdog now runs the cleanup. `exit`: exit without signalling any process. */
export type SubreaperRequest = StartRequest | { type: 'disable-cleanup' | 'exit' };

export type SubreaperEvent =
  | { type: 'started'; ownership: OwnershipRecord }
  | { type: 'failed'; message: string; status?: 126 | 127 }
  | { type: 'reaped'; zombie: Zombie }
  | { type: 'exited'; status: ExitStatus };

/** Signals that terminate a process by default and that users send deliberately. */
export const RELAYED_SIGNALS = ['SIGHUP', 'SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGUSR1', 'SIGUSR2', 'SIGALRM'] as const;
