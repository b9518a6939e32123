import type { TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { asText } from '../as-text.js';
import { estimateCost, excludeCachedInput } from '../pricing/estimate-cost.js';
import { ToolCallTracker, toTaskEndStatus } from './tool-calls.js';

const EVENT_TYPE = /^(?:(?:session|user|assistant|tool|model|system|subagent)\.\w+|abort)$/;
const UNKNOWN_OUTPUT_TYPE = /^(?:assistant|tool)\.(?!message$|reasoning$|turn_|execution_(?:start|complete)$)/;

/** Reads `--output-format json` and `events.jsonl`, which have the same events. */
export class CopilotReader {
  #sessionId: string | undefined;
  /** Stdout names its session only in its last record, so a later run in the same log needs an id until then. */
  #provisionalId: string | undefined;
  readonly #finishedSessionIds = new Set<string>();
  #hasResult = false;
  #tools = new ToolCallTracker();
  #promptCount = 0;
  #isTurnOpen = false;
  /** The last reply had no tool call. */
  #isFinalReply = false;

  read(record: JsonRecord): ParsedRecord | undefined {
    const { type, data, id, timestamp } = record;
    if (type === 'result') return this.#readResult(record);
    if (!isRecord(data) || typeof id !== 'string' || typeof timestamp !== 'string') return undefined;
    if (record.parentId === undefined || !EVENT_TYPE.test(asText(type))) return undefined;
    if (type === 'session.start') this.#sessionId = asString(data.sessionId);
    else if (this.#hasResult) this.#sessionId = this.#provisionalId = id;
    this.#hasResult = false;
    const subagent = asString(record.agentId ?? data.parentToolCallId);
    const events = this.#readSharedEvent(type, data, subagent) ?? this.#readMainEvent(type, data);
    const hasUnknownType = record.ephemeral !== true && UNKNOWN_OUTPUT_TYPE.test(asText(type));
    return { sessionId: this.#sessionId, at: asTime(timestamp), events, hasUnknownType };
  }

  #readResult({ sessionId, exitCode, usage, timestamp }: JsonRecord): ParsedRecord | undefined {
    if (typeof sessionId !== 'string' || asRecord(usage).premiumRequests === undefined) return undefined;
    const error = { kind: 'other', message: `Copilot CLI exited with status ${exitCode}.` } as const;
    const events = [...(exitCode ? this.#endTurn({ error }) : []), ...this.#closeProcess()];
    // A run that resumed an earlier session of this log keeps its provisional id.
    const isRepeated = this.#finishedSessionIds.has(sessionId);
    this.#finishedSessionIds.add(sessionId);
    this.#hasResult = true;
    const address = isRepeated ? { sessionId: this.#sessionId } : { sessionId, previousSessionId: this.#provisionalId };
    return { ...address, at: asTime(timestamp), events };
  }

  /** Reads the events that subagents have too. Returns `undefined` for any other event of the main agent. */
  #readSharedEvent(type: unknown, data: JsonRecord, subagent: string | undefined): TranscriptEvent[] | undefined {
    switch (type) {
      case 'tool.execution_start':
        return this.#tools.readStart(data, subagent);
      case 'tool.execution_complete':
        return this.#tools.readCompletion(data);
      case 'session.usage_record':
        return [readUsage(asRecord(data.usage))];
      case 'system.notification': {
        const { shellId, agentId, exitCode, status } = asRecord(data.kind);
        const code = asNumber(exitCode) ?? (status === undefined ? undefined : Number(status !== 'completed'));
        return this.#tools.endTask(asText(shellId ?? agentId), toTaskEndStatus(code));
      }
      case 'assistant.message_delta':
      case 'assistant.reasoning':
      case 'assistant.reasoning_delta':
      case 'assistant.tool_call_delta':
      case 'session.compaction_start':
      case 'session.compaction_complete':
        return [{ type: 'activity' }];
      default:
        return subagent === undefined ? undefined : type === 'assistant.message' ? [{ type: 'activity' }] : [];
    }
  }

  #readMainEvent(type: unknown, data: JsonRecord): TranscriptEvent[] {
    switch (type) {
      case 'session.start':
      case 'session.resume': {
        this.#tools = new ToolCallTracker();
        this.#promptCount = 0;
        const [version, cwd] = [asString(data.copilotVersion), asString(asRecord(data.context).cwd)];
        const model = asString(data.selectedModel);
        return [{ type: 'session-info', version, cwd, model, interactive: false, launch: true }];
      }
      case 'user.message':
        return this.#readPrompt(data);
      case 'assistant.turn_start':
        this.#isTurnOpen = true;
        this.#isFinalReply = false;
        return [{ type: 'turn-continued' }];
      case 'assistant.message': {
        const text = asText(data.content).trim();
        this.#isFinalReply = asArray(data.toolRequests).length === 0;
        return text ? [{ type: 'text', text }] : [];
      }
      // It follows every request.
      case 'assistant.turn_end':
        return this.#isFinalReply ? this.#endTurn({}) : [];
      case 'session.task_complete':
        this.#isFinalReply = true;
        return [{ type: 'text', text: asText(data.summary) }];
      case 'assistant.idle':
        return this.#endTurn({ interrupted: data.aborted === true });
      case 'abort':
        return this.#endTurn({ interrupted: true });
      case 'model.call_failure':
        return [{ type: 'retry', error: classifyAgentError(asString(data.errorMessage), asNumber(data.statusCode)) }];
      case 'session.error':
        return this.#endTurn({ error: classifyAgentError(asString(data.message), asNumber(data.statusCode)) });
      case 'session.warning':
        return data.warningType === 'background_task_wait_timeout' ? this.#tools.killTasks() : [];
      case 'session.shutdown':
        return this.#closeProcess();
      default:
        return [];
    }
  }

  #readPrompt({ source, delivery, isAutopilotContinuation }: JsonRecord): TranscriptEvent[] {
    this.#isTurnOpen = true;
    // A hook that blocks the stop queues its reason as a prompt.
    const isFromUser = (source ?? 'user') === 'user' && delivery !== 'queued' && isAutopilotContinuation !== true;
    // Nothing records the mode, and a headless process has one prompt.
    if (isFromUser && ++this.#promptCount === 2)
      return [{ type: 'session-info', interactive: true }, { type: 'turn-started' }];
    return [{ type: 'turn-started' }];
  }

  #endTurn(end: Omit<Extract<TranscriptEvent, { type: 'turn-ended' }>, 'type'>): TranscriptEvent[] {
    const wasOpen = this.#isTurnOpen;
    this.#isTurnOpen = false;
    return wasOpen ? [{ type: 'turn-ended', ...end }] : [];
  }

  #closeProcess(): TranscriptEvent[] {
    this.#promptCount = 0;
    return [...this.#tools.killTasks(), { type: 'session-closed' }];
  }
}

/** `inputTokens` includes cached input. `cost` counts premium requests, not dollars. */
function readUsage(usage: JsonRecord): TranscriptEvent {
  const getCount = (key: string): number => asNumber(usage[key]) ?? 0;
  const [input, output] = [getCount('inputTokens'), getCount('outputTokens')];
  const [cacheRead, cacheWrite] = [getCount('cacheReadTokens'), getCount('cacheWriteTokens')];
  const cost = estimateCost(asString(usage.model), excludeCachedInput({ input, output, cacheRead, cacheWrite }));
  return { type: 'usage', tokens: input + output, ...cost };
}
