import type { ShellCall, ShellTool } from '../core/agent-shell.js';
import { asRecord, asString, type JsonRecord } from '../core/json.js';
import type { Environment } from './process-adapter.js';

/** Parses, answers and enables one agent's hooks. */
export interface HookAdapter extends ShellTool {
  /** `undefined` for another agent's payload, and for an event that stuckwatch does not handle. */
  readEvent(payload: JsonRecord, env: Environment): HookEvent | undefined;
  /** Denies the command, blocks the stop, or adds to the context at the start. It never grants anything. */
  createResponse(event: HookEvent['kind'], text: string): JsonRecord;
  /** The parameter of its shell tool that starts a background task. */
  backgroundParameter?: string;
  /** Absent: it has no settings for hooks. */
  settings?: HookSettings;
  /** Enables the hooks and the prompt rules for one run, as far as the agent allows. */
  enableGuard(run: GuardOptions): Promise<GuardedRun>;
  /** What prevents the agent from using jobs in this run. Absent: its shell can, and `enableGuard` ignores `mcpArgv`. */
  findJobObstacles?(run: AgentCommand): JobObstacles | Promise<JobObstacles>;
}

export interface JobObstacles {
  /** Its permissions or its sandbox make `stuckwatch job start` fail. */
  blocksCommands: boolean;
  /** Why it cannot call the MCP tools, and the remedy. */
  toolObstacle?: string | undefined;
}

/** Where a settings file lists MCP servers, as `{ command, args }` by name. */
export interface McpLocation {
  file: string;
  format: 'json' | 'jsonc' | 'toml';
  memberPath: string[];
  /** Further members of a server's entry. */
  serverOptions?: JsonRecord;
}

export type HookEvent = CommandEvent | StopEvent | { kind: 'start' };

export interface CommandEvent extends ShellCall {
  kind: 'command';
}

export interface StopEvent {
  kind: 'stop';
  /** A hook has already blocked this turn from ending. */
  wasBlocked: boolean;
  message: string | undefined;
  transcriptPath: string | undefined;
  /** The agent kills a background command at the `timeout` that the model gave it, and then wakes the model. */
  enforcesBackgroundTimeout?: boolean;
  /** All running or scheduled tasks, if the agent lists them. Only a shell task has a `command`. */
  tasks?: { id: string; command?: string | undefined }[] | undefined;
}

export interface HookSettings {
  /** The settings file of each scope that the agent has. */
  getFiles(project: string, env: Environment): { project: string; user: string; local?: string };
  /** A shell expression that evaluates to the project directory in a hook on any machine, if there is one. */
  getProjectDirectoryExpression(project: string): string | undefined;
  /** The entry to add to the list of each event, under `hooks`. */
  createEntries(command: string): Record<string, JsonRecord>;
  allowsComments?: boolean;
  /** Absent: `install --mcp` does not support the agent. `hooksFile` is the result of `getFiles` for `scope`. */
  locateMcpServers?(target: { scope: string; project: string; hooksFile: string; env: Environment }): McpLocation;
  /** The setting that prevents the agent from running any hook in `project`. */
  findDisablingSetting?(project: string, env: Environment): string | undefined;
  /** A manual step that the user must still perform. */
  userInstruction?: string;
}

export interface AgentCommand {
  argv: readonly string[];
  /** The index in `argv` of the agent itself, behind any launcher. */
  programIndex: number;
  env: Environment;
  cwd: string;
}

export interface GuardOptions extends AgentCommand {
  /** The command of the MCP server, if it is to be registered. Its tools must not be pre-approved. */
  mcpArgv?: string[] | undefined;
  /** The shell command that answers a hook event. */
  hookCommand: string;
  rules: string;
  /** An empty directory that exists until the run ends. */
  tempDirectory: string;
}

export interface GuardedRun {
  argv?: string[];
  /** Variables to add. */
  env?: Record<string, string>;
  /** What is not guarded, and why. */
  notices: string[];
}

/** Identifies the hooks that stuckwatch installed. */
export const HOOK_LABEL = 'stuckwatch';
export const MCP_SERVER_NAME = 'stuckwatch';
export const HOOK_TIMEOUT_SECONDS = 30;

// The rest is Claude Code's form of hooks, which Codex has adopted.

export const createHookEntry = (command: string, matcher?: string): JsonRecord => ({
  ...(matcher !== undefined && { matcher }),
  hooks: [{ type: 'command', command, timeout: HOOK_TIMEOUT_SECONDS, statusMessage: HOOK_LABEL }],
});

export function createHookResponse(event: HookEvent['kind'], text: string): JsonRecord {
  if (event === 'stop') return { decision: 'block', reason: text };
  return {
    hookSpecificOutput:
      event === 'start'
        ? { hookEventName: 'SessionStart', additionalContext: text }
        : { hookEventName: 'PreToolUse', permissionDecision: 'deny', permissionDecisionReason: text },
  };
}

export const readStopEvent = (payload: JsonRecord, message: unknown): StopEvent => ({
  kind: 'stop',
  wasBlocked: payload.stop_hook_active === true,
  message: asString(message),
  transcriptPath: asString(payload.transcript_path),
});

export function readCommandEvent(payload: JsonRecord, options?: Partial<CommandEvent>): CommandEvent | undefined {
  const command = asString(asRecord(payload.tool_input).command);
  return command === undefined ? undefined : { ...options, kind: 'command', command };
}
