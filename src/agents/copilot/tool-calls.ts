import type { CallEnded, CallStarted, TaskEndStatus, TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { asText } from '../as-text.js';
import { createCallEnd, createCallStart } from '../tool-call.js';

const READ_ONLY_TOOLS = /^(?:view|grep|rg|glob|list_\w+|web_(?:fetch|search)|report_intent|fetch_copilot_\w+|skill)$/;
// The state of a command is only in the last line of its result.
const STARTED = /<command started in (detached )?background with shellId: ([^>]+)>$/;
const STILL_RUNNING = /<command with shellId: (\S+) is still running[^>]*>$/;
const EXITED = /<(?:shellId: \S+ completed|exited) with exit code (-?\d+)>$/;
const AGENT_STARTED = /^Agent started in background with agent_id: ([\w-]+)/;

export const toTaskEndStatus = (exitCode: number | undefined): TaskEndStatus =>
  exitCode === undefined ? 'ended' : exitCode === 0 ? 'completed' : 'failed';

/** Tracks the tool calls and background tasks of one process. */
export class ToolCallTracker {
  readonly #openCalls = new Map<string, CallStarted & { shellId: string }>();
  /** Live tasks, mapped to whether they are detached. Copilot CLI neither awaits nor kills those. */
  readonly #tasks = new Map<string, boolean>();

  readStart(data: JsonRecord, subagent: string | undefined): TranscriptEvent[] {
    const [callId, tool, input] = [asText(data.toolCallId), asText(data.toolName), asRecord(data.arguments)];
    const call = createCallStart(callId, tool, input, { ...classifyCall(tool, input), subagent });
    this.#openCalls.set(callId, { ...call, shellId: asText(input.shellId) });
    return [call];
  }

  readCompletion(data: JsonRecord): TranscriptEvent[] {
    const callId = asText(data.toolCallId);
    const call = this.#openCalls.get(callId);
    if (!call) return [];
    this.#openCalls.delete(callId);
    const output = asString(asRecord(data.result).content ?? asRecord(data.error).message) ?? '';
    const footer = output.trimEnd().slice(-600);
    const exitCode = asNumber(asRecord(data.shellExecution).exitCode ?? EXITED.exec(footer)?.[1]);
    // Each foreground command gets a new shellId.
    const ended = createCallEnd(callId, getOutcome(data, exitCode), output.replace(/shellId: \S+/g, ''));
    if (data.success === false) return [ended];
    if (call.tool === 'stop_bash') return [...this.endTask(call.shellId, 'stopped'), ended];
    if (call.tool === 'read_bash' && exitCode !== undefined)
      return [...this.endTask(call.shellId, toTaskEndStatus(exitCode)), ended];
    const [, detached, startedId] = (call.kind === 'shell' && STARTED.exec(footer)) || [];
    const taskId = call.kind === 'shell' ? (startedId ?? STILL_RUNNING.exec(footer)?.[1]) : undefined;
    const agentId = call.tool === 'task' ? AGENT_STARTED.exec(output)?.[1] : undefined;
    const id = taskId ?? agentId;
    if (id === undefined) return [ended];
    const endUnobservable = detached !== undefined;
    this.#tasks.set(id, endUnobservable);
    const kind = taskId === undefined ? 'agent' : 'shell';
    return [{ type: 'task-started', taskId: id, kind, callId, endUnobservable, mayReuseId: true }, ended];
  }

  endTask(taskId: string, status: TaskEndStatus): TranscriptEvent[] {
    return this.#tasks.delete(taskId) ? [{ type: 'task-ended', taskId, status }] : [];
  }

  /** Call when the CLI exits or gives up waiting. */
  killTasks(): TranscriptEvent[] {
    return [...this.#tasks].flatMap(([taskId, isDetached]) => (isDetached ? [] : this.endTask(taskId, 'killed')));
  }
}

function classifyCall(tool: string, input: JsonRecord): Pick<CallStarted, 'kind'> & Partial<CallStarted> {
  if (tool === 'bash') return { kind: 'shell', background: input.mode === 'async' };
  if (tool !== 'read_bash' && tool !== 'read_agent') return { kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other' };
  const delaySeconds = asNumber(input.delay ?? input.timeout);
  return {
    kind: 'poll',
    taskId: asText(input.shellId ?? input.agent_id),
    timeoutMs: delaySeconds && delaySeconds * 1000,
  };
}

function getOutcome({ success, error }: JsonRecord, exitCode: number | undefined): CallEnded['outcome'] {
  const { code, message } = asRecord(error);
  // A hook's denial tells the model what to do instead, and needs no user.
  if ((code === 'denied' || code === 'rejected') && !asText(message).includes('preToolUse hook')) return 'denied';
  return success === false || exitCode ? 'error' : 'ok';
}
