import type { AgentTraits } from '../core/agent-traits.js';
import type { TranscriptEvent } from '../core/events.js';
import type { JsonRecord } from '../core/json.js';
import type { HookAdapter } from './hook-adapter.js';
import type { Environment, ProcessAdapter } from './process-adapter.js';
import type { SessionStore } from './session-store.js';

export type { Environment };

export interface ParsedRecord {
  /** If absent, the session of the previous record. */
  sessionId?: string | undefined;
  /** Set if the record changes the id of an existing session. */
  previousSessionId?: string | undefined;
  /** Epoch ms. */
  at?: number | undefined;
  events: TranscriptEvent[];
  /** The record is this agent's, but of a type that the reader does not know. */
  hasUnknownType?: boolean | undefined;
}

/**
 * Reads one file's records in order. Returns `undefined` for a record that is not this agent's. `source` names the
 * writer of the line, in a log that several share.
 */
export type RecordReader = (record: JsonRecord, source?: string) => ParsedRecord | undefined;

/** What a resume depends on besides the command line. */
export interface ResumeContext {
  env: Environment;
  /** The first process received input on stdin. */
  hasStdinPrompt: boolean;
  /** The session's usage over all attempts so far. */
  spentUsd: number;
  requestCount: number;
}

/** Properties of a run, parsed from the agent's command line. */
export interface Invocation {
  /** `events`: stdout is a transcript. `document`: one JSON value at the end. */
  output: 'events' | 'document' | 'text';
  /** A user is at the terminal, or a host sends prompts on stdin, so inactivity between turns is not a stall. */
  hasExternalInput: boolean;
  /** `false`: no headless option was given, so on a terminal it is interactive. */
  headless?: boolean;
  /** It continues an earlier session, named or not. */
  resumes?: boolean;
  /** The session that it resumes or names. */
  sessionId?: string;
  /** Why its usage cannot be read while it runs, if it cannot. */
  usageObstacle?: string | undefined;
  /** Why `resume` would not continue the same run, with the same directory, permissions and remaining budget. */
  findResumeObstacle?(context: ResumeContext): string | undefined;
  /** The same command, with the user's other arguments kept, continuing a session with a new message. */
  buildResumeArgv(sessionId: string, message: string, context?: ResumeContext): string[];
}

/** A running agent, for finding its session file. */
export interface LiveAgent {
  /** The wrapped command and its descendants, outermost first. */
  pids: number[];
  /** The command line that started the agent. Empty if a script did. */
  argv: readonly string[];
  env: Environment;
  cwd: string;
  startedAt: number;
  /** An adapter may set this, to reuse it in its next call. */
  sessionId?: string | undefined;
  /** Paths that those processes hold open. */
  listOpenFiles(): string[];
}

/** Where an agent writes the logs of its subagents. */
export interface SubagentLayout {
  getDirectory(sessionFile: string): string;
  /** Matches the path of a subagent's log. */
  pathPattern: RegExp;
  /** True in a subagent's own log, false in its parent's, and `undefined` if `record` does not show which it is. */
  isSubagentRecord(record: JsonRecord): boolean | undefined;
}

export interface Agent extends AgentTraits {
  subagents?: SubagentLayout;
  /** Set if it keeps sessions in a database. */
  store?: SessionStore;
  /** The name of the directories in which it stores the output of tools. */
  toolOutputDirectory?: string;
  /** Matches the paths of logs that it writes beside its sessions, and that hold none. */
  diagnosticLogPattern?: RegExp;
  /**
   * Where the CLI copies a tool's output to its own log as plain text: the first and last line of a copy, and the line
   * with the tool's exit status, which a logger that reorders lines may put outside them.
   */
  toolOutputMarkers?: { start: string; end: RegExp; status: string };
  /** Its sleep tool is recorded only in the session file, so on stdout a declared sleep looks like a stall. */
  hidesSleeps?: boolean;
  /** Its stdout reports usage only when the turn ends, so live counts come from its session file. */
  reportsUsageLate?: boolean;
  /** On TERM it erases the turn in progress from its session, so it is ended with KILL. */
  erasesOnTerm?: boolean;
  /** The reader must accept only records that are certainly this agent's: logs include other programs' JSON. */
  createReader(): RecordReader;
  /** Directories of session files, and paths of stores. They need not exist. */
  getSessionDirectories(env: Environment): string[];
  /** Where it moves session files that no longer grow. */
  getArchiveDirectories?(env: Environment): string[];
  /** `undefined` if the command does not start this agent. It may sit behind `npx`, `env`, `timeout` or `node`. */
  parseInvocation(argv: readonly string[]): Invocation | undefined;
  /** Returns `undefined` unless the file, or the session in a store, certainly belongs to this process. */
  findSessionFile(agent: LiveAgent): string | undefined;
  hookAdapter: HookAdapter;
  processAdapter: ProcessAdapter;
}
