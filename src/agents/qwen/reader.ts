import type { TaskEndStatus, TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, asTime, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { asText } from '../as-text.js';
import { estimateCost, excludeCachedInput } from '../pricing/estimate-cost.js';
import { createCallEnd, createCallStart } from '../tool-call.js';

const SHELL_TOOL = 'run_shell_command';
const READ_ONLY_TOOLS = /^(?:read_\w+|list_\w+|glob|grep_search|web_(?:fetch|search)|tool_search|todo_write|skill)$/;
const BACKGROUND_SHELL = /^Background shell (?:started\.\nid: )?(bg_\w+)/;
const NOTIFICATION = /<task-id>([^<]+)<\/task-id>[\s\S]{0,200}?<status>(\w+)</g;
const TASK_END_STATUSES = new Map<unknown, TaskEndStatus>([
  ['completed', 'completed'],
  ['failed', 'failed'],
  ['cancelled', 'killed'],
]);

/** Reads `stream-json`, whose records resemble Claude Code's, and session files, whose messages resemble Gemini CLI's. */
export class QwenReader {
  /** Only the first record of a stream shows that it is from Qwen Code. */
  readonly #streamIds = new Set<unknown>();
  #isTurnOpen = false;

  read(record: JsonRecord): ParsedRecord | undefined {
    if (record.qwen_code_version !== undefined) this.#streamIds.add(record.session_id);
    if (this.#streamIds.size > 0 && this.#streamIds.has(record.session_id))
      return { sessionId: asString(record.session_id), events: this.#readStreamRecord(record) };
    const { parts } = asRecord(record.message);
    if (!Array.isArray(parts) || record.parentUuid === undefined || typeof record.sessionId !== 'string')
      return undefined;
    const events = this.#readFileRecord(record, parts.map(asRecord));
    return { sessionId: record.sessionId, at: asTime(record.timestamp), events };
  }

  #readStreamRecord(record: JsonRecord): TranscriptEvent[] {
    const message = asRecord(record.message);
    const blocks = asArray(message.content).map(asRecord);
    if (record.parent_tool_use_id) return [{ type: 'activity' }];
    switch (record.type) {
      case 'system':
        return this.#readSystemRecord(record, asRecord(record.data));
      case 'assistant': {
        const { input_tokens: input, output_tokens: output, cache_read_input_tokens: cached } = asRecord(message.usage);
        const calls = blocks.flatMap(({ type, id, name, input }) =>
          type === 'tool_use' ? readCall(id, name, input) : [],
        );
        // Text that precedes a call is a record of its own, without usage.
        const isComplete = Boolean(input) && message.stop_reason !== 'tool_use';
        return [readUsage(message.model, input, output, cached), ...this.#readReply(blocks, calls, isComplete)];
      }
      case 'user':
        return blocks.flatMap(({ type, tool_use_id: callId, content, is_error: isError }) =>
          type === 'tool_result' ? readResult(callId, asText(content), isError === true) : [],
        );
      case 'result': {
        const { is_error: isError, terminal_reason: reason, error } = record;
        const wasOpen = this.#isTurnOpen;
        this.#isTurnOpen = false;
        const isCancelled = reason === 'cancelled';
        const denials = asArray(record.permission_denials)
          .map(asRecord)
          .map(
            (each) =>
              ({ type: 'call-denied', callId: asText(each.tool_use_id), tool: asText(each.tool_name) }) as const,
          );
        const end: TranscriptEvent = {
          type: 'turn-ended',
          interrupted: wasOpen && isCancelled,
          error: isError && !isCancelled ? classifyAgentError(asString(asRecord(error).message)) : undefined,
        };
        return [...denials, end, { type: 'session-closed' }];
      }
      default:
        return [{ type: 'activity' }];
    }
  }

  #readSystemRecord(
    { subtype, qwen_code_version: version, model, cwd }: JsonRecord,
    data: JsonRecord,
  ): TranscriptEvent[] {
    const taskId = asText(data.task_id);
    if (subtype === 'retry') return [{ type: 'retry', delayMs: asNumber(data.delayMs) }];
    if (subtype === 'task_notification') return [createTaskEnd(taskId, data.status)];
    if (subtype === 'task_started') {
      const kind = taskId.startsWith('bg_') ? 'shell' : 'agent';
      return [{ type: 'task-started', taskId, kind, callId: asString(data.tool_use_id) }];
    }
    if (version === undefined) return [];
    this.#isTurnOpen = true;
    const info = { version: asString(version), model: asString(model), cwd: asString(cwd) };
    return [{ type: 'session-info', ...info, interactive: false, launch: true }, { type: 'turn-started' }];
  }

  #readFileRecord(record: JsonRecord, parts: JsonRecord[]): TranscriptEvent[] {
    switch (record.type) {
      case 'user': {
        const notifications = record.subtype === 'notification' ? parts.map(({ text }) => asText(text)).join() : '';
        return [
          { type: 'session-info', version: asString(record.version), cwd: asString(record.cwd) },
          ...notifications.matchAll(NOTIFICATION).map(([, taskId = '', status]) => createTaskEnd(taskId, status)),
          { type: 'turn-started' },
        ];
      }
      case 'assistant': {
        const usage = asRecord(record.usageMetadata);
        const calls = parts.flatMap(({ functionCall }) => {
          const { id, name, args } = asRecord(functionCall);
          return functionCall ? readCall(id, name, args) : [];
        });
        return [
          { type: 'session-info', model: asString(record.model) },
          readUsage(record.model, usage.promptTokenCount, usage.candidatesTokenCount, usage.cachedContentTokenCount),
          ...this.#readReply(parts, calls, true),
        ];
      }
      case 'tool_result':
        return parts.flatMap(({ functionResponse }) => {
          const { id, response } = asRecord(functionResponse);
          const { output, error } = asRecord(response);
          return functionResponse ? readResult(id, asText(output ?? error), error !== undefined) : [];
        });
      default:
        return [];
    }
  }

  /** No record marks the end of a turn while a task runs, so a complete reply without a call is taken for it. */
  #readReply(blocks: JsonRecord[], calls: TranscriptEvent[], isComplete: boolean): TranscriptEvent[] {
    const text = blocks.map((block) => (block.thought ? '' : asText(block.text))).join('');
    const events: TranscriptEvent[] = [text.trim() ? { type: 'text', text } : { type: 'activity' }, ...calls];
    this.#isTurnOpen = calls.length > 0 || !isComplete || !text.trim();
    return this.#isTurnOpen ? events : [...events, { type: 'turn-ended' }];
  }
}

const createTaskEnd = (taskId: string, status: unknown): TranscriptEvent => ({
  type: 'task-ended',
  taskId,
  status: TASK_END_STATUSES.get(status) ?? 'ended',
});

function readCall(id: unknown, name: unknown, args: unknown): TranscriptEvent {
  const [tool, input] = [asText(name), asRecord(args)];
  const shell = {
    kind: 'shell',
    background: input.is_background === true,
    timeoutMs: asNumber(input.timeout),
  } as const;
  const other = { kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other' } as const;
  return createCallStart(asText(id), tool, input, tool === SHELL_TOOL ? shell : other);
}

function readResult(id: unknown, output: string, isError: boolean): TranscriptEvent[] {
  const callId = asText(id);
  const outcome = output.startsWith('Command timed out')
    ? 'timed-out'
    : isError || /^Exit Code: [1-9]/m.test(output.slice(-200))
      ? 'error'
      : 'ok';
  const ended = createCallEnd(callId, outcome, output.replace(/^Process Group PGID: .*$/m, ''));
  const taskId = BACKGROUND_SHELL.exec(output)?.[1];
  return taskId ? [{ type: 'task-started', taskId, kind: 'shell', callId }, ended] : [ended];
}

/** `inputCount` includes `cachedCount`. */
function readUsage(model: unknown, inputCount: unknown, outputCount: unknown, cachedCount: unknown): TranscriptEvent {
  const [total = 0, output = 0, cacheRead = 0] = [inputCount, outputCount, cachedCount].map(asNumber);
  const counts = excludeCachedInput({ input: total, output, cacheRead, cacheWrite: 0 });
  return total + output === 0
    ? { type: 'activity' }
    : { type: 'usage', tokens: total + output, ...estimateCost(asString(model), counts) };
}
