export type Environment = Readonly<Record<string, string | undefined>>;

/** How to recognise an agent's processes, and the processes that it starts. */
export interface ProcessAdapter {
  /** Matches the path or name of its program. A match only prevents a signal, so false positives are preferred. */
  programPattern: RegExp;
  /** Names of the launchers that it puts around a command. */
  sandboxPrograms?: string[];
  /** Matches the path of the file to which it redirects a task's output. Group 1 is the task id. */
  taskOutputPattern?: RegExp;
  /** The variable that gives a command its session id, if one process of the agent can serve several sessions. */
  sessionIdVariable?: string;
  /** True if its `pgrep` may skip the tool shell that has `commandLine`. */
  mayHideShellFromPgrep?(commandLine: string, version: string | undefined): boolean;
  /** Evidence that the agent started the process that `probe` inspects. Without it, `reap` leaves the process alone. */
  findOwnerEvidence?(probe: OwnerProbe): OwnerEvidence[];
  sessionRegistry?: SessionRegistry;
  /** An open file does not show which session a process has, so `watch` asks the agent's `findSessionFile`. */
  isFoundBySessionFile?: boolean;
}

export interface OwnerEvidence {
  /** The session id; if there is none, the agent's pid or program path. */
  id: string;
  /** Describes the evidence and why the owner is considered dead. */
  proof: string;
  /** Also false if it cannot be determined. */
  isOwnerDead(): boolean;
}

/** One process, and the system around it. */
export interface OwnerProbe {
  environment: Environment;
  /** True if reading the open files of every process is affordable. */
  hasProcfs: boolean;
  /** The files that it has open for writing as stdout or stderr. */
  listOutputFiles(): string[];
  isAlive(pid: number): boolean;
  /** True if no process has `pid`, or only one that started later than the inspected process. */
  hasExited(pid: number): boolean;
  /** The live processes of this agent that are old enough to have started it. */
  listOlderAgents(): { pid: number; environment: Environment; isAncestor: boolean }[];
}

export interface AgentProcess {
  pid: number;
  startedAt: number;
  env: Environment;
  cwd: string | undefined;
}

/** Files in which the agent records the current session of each of its processes. */
export interface SessionRegistry {
  /** The registry directory and the session id that `sessionFile` has by its path, if it is a path of this agent. */
  locate(sessionFile: string): { directory: string; sessionId: string } | undefined;
  /** Session ids by pid. Includes stale entries of killed processes. */
  read(directory: string): Map<number, string>;
  /** True if every live process of `version` has an entry in `directory`. */
  isComplete(directory: string, version: string | undefined): boolean;
  getSessionId(process: AgentProcess): string | undefined;
  /** A registry can be copied with its transcripts, so the environment of `process` must resolve to `sessionFile`. */
  ownsSessionFile(process: AgentProcess, sessionFile: string): boolean;
}

export const isPid = (text: string | undefined): text is string => /^[1-9]\d{0,8}$/.test(text ?? '');
