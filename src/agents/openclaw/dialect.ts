import type { CallEnded, CallStarted, TaskEndStatus, TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { type EntryDialect, joinText } from '../pi/entries.js';
import { createCallEnd, createCallStart } from '../tool-call.js';

const READ_ONLY_TOOLS =
  /^(?:read|ls|grep|find|image|web_(?:search|fetch)|memory_(?:search|get)|tool_(?:search|describe)|sessions_(?:list|history)|session_status)$/;
/** Under the Gateway, the work that these tools start or schedule resumes the session. */
const RESUMING_TOOLS = /^(?:sessions_(?:spawn|yield)|cron|automations)$/;
/** The members of a prompt from the command line. The Gateway adds its sender, channel or provenance. */
const LOCAL_PROMPT_KEYS = new Set(['role', 'content', 'timestamp', 'idempotencyKey', '__openclaw', 'senderIsOwner']);
/** The envelopes, channel metadata and system events that the Gateway puts in the text of a prompt. */
const GATEWAY_TEXT =
  /^(?:\[[^\]\n]*\d{4}-\d\d-\d\d|\[(?:OpenClaw |cron:)|System[ :])|\(untrusted|⟦openclaw:|HEARTBEAT/m;

const isLocalPrompt = (message: JsonRecord): boolean =>
  Object.keys({ ...message, ...asRecord(message.__openclaw) }).every((key) => LOCAL_PROMPT_KEYS.has(key)) &&
  !GATEWAY_TEXT.test(joinText(message.content).slice(0, 2000));

/** OpenClaw's prompts and tools, within pi's session format. */
export class OpenClawDialect implements EntryDialect {
  /** The Gateway outlives a turn, so tasks go on and may resume the session. A local run kills them at exit. */
  #isGateway = false;
  readonly #openCalls = new Map<string, JsonRecord>();
  readonly #taskIds = new Set<string>();

  isInteractive(): boolean {
    return this.#isGateway;
  }

  readPrompt(message: JsonRecord): TranscriptEvent[] {
    this.#isGateway ||= !isLocalPrompt(message);
    return [{ type: 'session-info', interactive: this.#isGateway, launch: !this.#isGateway }];
  }

  readToolCall(callId: string, tool: string, input: JsonRecord): CallStarted {
    this.#openCalls.set(callId, input);
    if (tool === 'exec') {
      const timeoutSeconds = asNumber(input.timeoutSeconds ?? input.timeout);
      const timeoutMs = timeoutSeconds ? timeoutSeconds * 1000 : undefined;
      return createCallStart(callId, tool, input, { kind: 'shell', background: input.background === true, timeoutMs });
    }
    if (tool === 'process' && (input.action === 'poll' || input.action === 'log')) {
      const poll = { taskId: asString(input.sessionId), timeoutMs: asNumber(input.timeout) };
      return createCallStart(callId, tool, input, { kind: 'poll', ...poll });
    }
    const isReadOnly = READ_ONLY_TOOLS.test(tool) || (tool === 'process' && input.action === 'list');
    return createCallStart(callId, tool, input, { kind: isReadOnly ? 'read' : 'other' });
  }

  readToolResult(callId: string, output: string, message: JsonRecord): TranscriptEvent[] {
    const input = this.#openCalls.get(callId) ?? {};
    this.#openCalls.delete(callId);
    const details = asRecord(message.details);
    const ended = createCallEnd(callId, getOutcome(details, message.isError === true, output), output);
    if (message.toolName === 'process') return [...this.#readTaskEnd(input, details, output), ended];
    const taskId = asString(details.sessionId);
    if (message.toolName === 'exec' && details.status === 'running' && taskId !== undefined) {
      this.#taskIds.add(taskId);
      const timeoutSeconds = asNumber(input.timeoutSeconds ?? input.timeout);
      const task = { taskId, callId, pid: asNumber(details.pid), endUnobservable: this.#isGateway };
      const deadlineMs = timeoutSeconds ? timeoutSeconds * 1000 : undefined;
      return [{ type: 'task-started', kind: 'shell', ...task, deadlineMs }, ended];
    }
    // Behind `tool_call`, the tool's own name is an argument.
    const names = [message.toolName, input.id, input.name].map((name) => asString(name)?.split(':').at(-1) ?? '');
    if (!this.#isGateway || ended.outcome !== 'ok' || !names.some((name) => RESUMING_TOOLS.test(name))) return [ended];
    return [{ type: 'task-started', taskId: callId, kind: 'other', callId, endUnobservable: true }, ended];
  }

  #readTaskEnd({ action, sessionId }: JsonRecord, details: JsonRecord, output: string): TranscriptEvent[] {
    const taskId = asString(sessionId) ?? '';
    const status = getTaskEndStatus(action, details, output);
    return status && this.#taskIds.delete(taskId) ? [{ type: 'task-ended', taskId, status }] : [];
  }
}

function getTaskEndStatus(action: unknown, details: JsonRecord, output: string): TaskEndStatus | undefined {
  if (/^No (?:active )?session found/.test(output)) return 'ended';
  if (action === 'kill' || action === 'remove') return details.error === undefined ? 'stopped' : undefined;
  if ((action !== 'poll' && action !== 'log') || details.error !== undefined) return undefined;
  if (details.status === 'completed') return details.exitCode ? 'failed' : 'completed';
  return details.status === 'failed' ? 'failed' : undefined;
}

/** A command with a non-zero exit code is `completed`, and not an error. */
function getOutcome(details: JsonRecord, isError: boolean, output: string): CallEnded['outcome'] {
  if (details.timedOut === true) return 'timed-out';
  if (String(details.status).startsWith('approval-') || (isError && /\bexec denied\b/i.test(output.slice(0, 300))))
    return 'denied';
  return isError || details.exitCode || details.status === 'failed' || details.status === 'blocked' ? 'error' : 'ok';
}
