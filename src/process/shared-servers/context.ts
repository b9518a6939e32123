import type { ProcessInfo } from '../table.js';

export interface ServerContext {
  runId: string;
  /** The processes below the run. */
  owned: ProcessInfo[];
  environment(pid: number): Record<string, string>;
  /** The command lines that the run is known to have executed. */
  getCommands(): string[];
}
