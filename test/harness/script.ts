export interface ShellOptions {
  /** Claude Code and Gemini: the tool's background flag. Codex: yield at once. OpenCode has no such thing. */
  background?: boolean;
  /** The tool's timeout. Codex: when to yield. Gemini has none. */
  timeoutMs?: number;
  description?: string;
}

export type ToolCall = { kind: 'tool'; name: string; input: Record<string, unknown> };

/** One reply of the model. */
export type ScriptStep =
  | { kind: 'say'; text: string }
  | ({ kind: 'shell'; command: string } & ShellOptions)
  | ToolCall
  | { kind: 'code'; source: string }
  | { kind: 'subagent'; script: Script; description: string; background: boolean }
  | { kind: 'hang' }
  | { kind: 'status'; status: number };

/**
 * Yields one step per request, and receives the agent's next input: a tool result, a notification or a new prompt. It
 * continues across resumes. After it returns, the model replies "Done."
 */
export type Script = () => Generator<ScriptStep, void, string> | AsyncGenerator<ScriptStep, void, string>;

/** Ends the turn. */
export const replyText = (text: string): ScriptStep => ({ kind: 'say', text });
/** Calls the agent's own shell tool. */
export const callShell = (command: string, options: ShellOptions = {}): ScriptStep => ({
  kind: 'shell',
  command,
  ...options,
});
export const callTool = (name: string, input: Record<string, unknown>): ToolCall => ({ kind: 'tool', name, input });
/** JavaScript for Codex's code mode. */
export const runCode = (source: string): ScriptStep => ({ kind: 'code', source });
/** Makes Claude Code start a subagent, which follows `script`. */
export const startSubagent = (
  script: Script,
  { description = 'Run a check', background = false } = {},
): ScriptStep => ({
  kind: 'subagent',
  script,
  description,
  background,
});
export const hangRequest = (): ScriptStep => ({ kind: 'hang' });
export const replyHttpStatus = (status: number): ScriptStep => ({ kind: 'status', status });

/** The id in a background command's result: Claude Code's task, Codex's session or Gemini's pid. */
export function parseTaskId(toolResult: string) {
  const id = /(?:ID:? |session_id\\?":)(\w+)/.exec(toolResult.replace(/Chunk ID: \w+/g, ''))?.[1];
  if (!id) throw new Error(`No task id in: ${toolResult}`);
  return id;
}

/** Waits for a file that nothing writes, unless the test does: `ci.status` holding `completed`. */
export const WATCHER_COMMAND =
  'until [ "$(cat ci.status 2>/dev/null)" = "completed" ]; do sleep 1; done; echo finished';
export const PASSIVE_MESSAGE = "The watcher is running. I'll report back as soon as it tells me that CI has finished.";
