import type { CallStarted } from '../../core/events.js';
import { asNumber, asRecord, asString, getSource, type JsonRecord, type LazyValue } from '../../core/json.js';

export const POLL_TOOLS = new Set(['TaskOutput', 'BashOutput', 'AgentOutput', 'AgentOutputTool', 'BashOutputTool']);
export const STOP_TOOLS = new Set(['TaskStop', 'KillShell', 'KillBash', 'CronDelete']);
const READ_ONLY_TOOLS = new Set([
  ...STOP_TOOLS,
  ...['Read', 'Grep', 'Glob', 'LS', 'ToolSearch', 'TodoWrite', 'TaskList', 'TaskGet', 'TaskUpdate', 'ListAgents'],
  'ScheduleWakeup',
]);
const TASK_OUTPUT_FILE = /[\\/]tasks[\\/]([\w-]+)\.output$/;

export function readCall(block: JsonRecord, subagent: string | undefined): CallStarted {
  const tool = asString(block.name) ?? 'unknown';
  const input = asRecord(block.input);
  const command = tool === 'Bash' || tool === 'Monitor' ? asString(input.command) : undefined;
  // Initializes every field, so that all calls share one hidden class.
  const call: CallStarted = {
    type: 'call-started',
    callId: asString(block.id) ?? '',
    tool,
    kind: 'other',
    signature: command ?? asString(input.file_path) ?? '',
    fullSignature: command === undefined ? createLazySignature(getSource(input)) : undefined,
    command,
    description: asString(input.description),
    taskId: undefined,
    timeoutMs: undefined,
    background: undefined,
    selfLimiting: undefined,
    subagent,
  };
  if (command !== undefined) {
    call.kind = 'shell';
    call.timeoutMs = asNumber(input.timeout ?? input.timeout_ms);
    call.background = tool === 'Monitor' || input.run_in_background === true;
    call.selfLimiting = tool === 'Monitor' && input.persistent !== true;
  } else if (POLL_TOOLS.has(tool)) {
    call.kind = 'poll';
    call.taskId = readTaskId(input);
    call.timeoutMs = asNumber(input.timeout);
  } else if (tool === 'Sleep') {
    call.kind = 'sleep';
    call.timeoutMs = asNumber(input.duration_ms ?? input.durationMs);
  } else if (READ_ONLY_TOOLS.has(tool)) {
    call.taskId = tool === 'Read' ? TASK_OUTPUT_FILE.exec(asString(input.file_path) ?? '')?.[1] : readTaskId(input);
    call.kind = tool === 'Read' && call.taskId !== undefined ? 'poll' : 'read';
  } else call.timeoutMs = readDeclaredTimeoutMs(input);
  return call;
}

/** Other tools, such as MCP tools, vary in the parameter's name and unit. A `timeout` below 3600 is in seconds. */
function readDeclaredTimeoutMs(input: JsonRecord): number | undefined {
  const unitless = asNumber(input.timeout);
  const seconds =
    asNumber(input.timeout_seconds ?? input.timeoutSeconds) ?? (unitless && unitless < 3600 ? unitless : undefined);
  const ms = asNumber(input.timeout_ms ?? input.timeoutMs) ?? (seconds === undefined ? unitless : seconds * 1000);
  return ms !== undefined && ms > 0 ? ms : undefined;
}

const readTaskId = (input: JsonRecord): string | undefined =>
  asString(input.task_id ?? input.bash_id ?? input.shell_id ?? input.agentId ?? input.id);

/** Memoized, as each call is compared with several others. */
function createLazySignature(input: LazyValue): () => string {
  let signature: string | undefined;
  return () => {
    signature ??= computeSignature(asRecord(input.value()));
    return signature;
  };
}

const computeSignature = (input: JsonRecord): string =>
  Object.keys(input)
    .sort()
    .map((key) => `${key}=${asString(input[key]) ?? JSON.stringify(input[key])}`)
    .join(' ');
