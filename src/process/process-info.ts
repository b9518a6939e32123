/** A pid is reused; a pid with its start time is not. Safe to store, also across a reboot. */
export interface ProcessIdentity {
  pid: number;
  /** Opaque. Greater for a process that started later. */
  startTime: number;
}

export interface ProcessInfo extends ProcessIdentity {
  ppid: number;
  pgid: number;
  /** Without /proc this is unknown, and holds the process group. */
  sid: number;
  /** Epoch milliseconds. */
  startedAt: number;
  name: string;
  /** Without /proc, the command line split at its spaces. */
  argv: string[];
  /** As `ps` shows it: `R` running, `S` sleeping, `D` in the kernel, `T` stopped. */
  state: string;
  /** Includes the CPU time of reaped children, which is where a build's time accumulates. */
  cpuMs: number;
  rssBytes: number;
  hasTerminal: boolean;
}
