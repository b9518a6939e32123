import type { AgentError, CallStarted, TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { estimateCost } from '../pricing/estimate-cost.js';

/** What differs between the agents that write pi's session format. */
export interface EntryDialect {
  /** The events that precede the start of a turn. */
  readPrompt(message: JsonRecord): TranscriptEvent[];
  readToolCall(callId: string, tool: string, input: JsonRecord): CallStarted;
  readToolResult(callId: string, output: string, message: JsonRecord): TranscriptEvent[];
  /** True if a user may have aborted a request. Otherwise a signal or a timeout did. */
  isInteractive(): boolean;
}

/** The roles of messages that only add to the model's context. */
const CONTEXT_ROLES = /^(?:system|custom|bashExecution|\w+Summary)$/;

export const isSessionHeader = ({ type, id, cwd, timestamp }: JsonRecord): boolean =>
  type === 'session' && typeof id === 'string' && typeof cwd === 'string' && typeof timestamp === 'string';

export const isSessionEntry = ({ id, parentId, timestamp }: JsonRecord): boolean =>
  typeof id === 'string' && parentId !== undefined && typeof timestamp === 'string';

export const joinText = (content: unknown): string =>
  asString(content) ??
  asArray(content)
    .map(asRecord)
    .flatMap(({ type, text }) => (type === 'text' ? (asString(text) ?? []) : []))
    .join('\n');

/** Reads the entries of one session, from a file or from pi's stdout. */
export class EntryReader {
  readonly #header: JsonRecord;
  readonly #dialect: EntryDialect;
  #isAnnounced = false;
  #hasOutput = false;
  /** The error of the last message. pi records it in the same way whether or not it will retry. */
  #error: AgentError | undefined;

  /** `header` is empty if the log starts after it. */
  constructor(header: JsonRecord, dialect: EntryDialect) {
    this.#header = header;
    this.#dialect = dialect;
  }

  readEntry(entry: JsonRecord): ParsedRecord | undefined {
    if (!isSessionEntry(entry)) return undefined;
    const at = asTime(entry.timestamp);
    if (entry.type === 'message' && isRecord(entry.message)) return this.readMessage(entry.message, at);
    // The failed message is removed from the context before a retry, or before a compaction that makes room for it.
    if (entry.type === 'context_edit' || entry.type === 'compaction') return this.readRetry(undefined, at);
    return undefined;
  }

  readMessage(message: JsonRecord, at: number | undefined): ParsedRecord | undefined {
    switch (message.role) {
      case 'user':
        this.#hasOutput = false;
        this.#error = undefined;
        return this.createRecord([...this.#dialect.readPrompt(message), { type: 'turn-started' }], at);
      case 'assistant':
        return this.createRecord(this.#readReply(message), at);
      case 'toolResult': {
        const callId = asString(message.toolCallId) ?? '';
        return this.createRecord(this.#dialect.readToolResult(callId, joinText(message.content), message), at);
      }
      default:
        if (typeof message.role !== 'string') return undefined;
        return { ...this.createRecord([], at), hasUnknownType: !CONTEXT_ROLES.test(message.role) };
    }
  }

  readRetry(delayMs: number | undefined, at?: number): ParsedRecord {
    const error = this.#error;
    this.#error = undefined;
    return this.createRecord(error ? [{ type: 'turn-continued' }, { type: 'retry', delayMs, error }] : [], at);
  }

  createRecord(events: TranscriptEvent[], at?: number): ParsedRecord {
    const sessionId = asString(this.#header.id);
    if (this.#isAnnounced) return { sessionId, at, events };
    this.#isAnnounced = true;
    return { sessionId, at, events: [{ type: 'session-info', cwd: asString(this.#header.cwd) }, ...events] };
  }

  #readReply(message: JsonRecord): TranscriptEvent[] {
    const { stopReason, content } = message;
    const text = joinText(content).trim();
    // The calls of a failed or aborted request never run.
    const calls = (stopReason === 'error' || stopReason === 'aborted' ? [] : asArray(content))
      .map(asRecord)
      .filter(({ type }) => type === 'toolCall')
      .map((call) =>
        this.#dialect.readToolCall(asString(call.id) ?? '', asString(call.name) ?? '', asRecord(call.arguments)),
      );
    this.#hasOutput ||= text !== '' || calls.length > 0;
    const errorMessage = asString(message.errorMessage);
    this.#error = stopReason === 'error' ? classifyAgentError(errorMessage) : undefined;
    const events: TranscriptEvent[] = [
      { type: 'session-info', model: asString(message.model) },
      readUsage(message),
      // Without text, it still reopens a turn that an error seemed to end.
      text ? { type: 'text', text } : { type: 'turn-continued' },
    ];
    if (calls.length > 0) return [...events, ...calls];
    if (stopReason === 'aborted' && this.#dialect.isInteractive())
      return [...events, { type: 'turn-ended', interrupted: true }];
    return [...events, { type: 'turn-ended', error: this.#error ?? this.#getStopError(stopReason, errorMessage) }];
  }

  #getStopError(stopReason: unknown, message = 'The request was aborted.'): AgentError | undefined {
    if (stopReason === 'aborted') return { kind: 'other', message };
    if (stopReason === 'length') return { kind: 'limit', message: 'The model reached its output limit.' };
    return this.#hasOutput ? undefined : { kind: 'api', message: 'The model gave an empty answer.' };
  }
}

function readUsage({ usage, model }: JsonRecord): TranscriptEvent {
  const getCount = (key: string): number => asNumber(asRecord(usage)[key]) ?? 0;
  const counts = {
    input: getCount('input'),
    output: getCount('output'),
    cacheRead: getCount('cacheRead'),
    cacheWrite: getCount('cacheWrite'),
  };
  const tokens = Object.values(counts).reduce((sum, count) => sum + count);
  const costUsd = asNumber(asRecord(asRecord(usage).cost).total);
  // The cost is 0 for a model whose price is not configured.
  return { type: 'usage', tokens, ...(costUsd || tokens === 0 ? { costUsd } : estimateCost(asString(model), counts)) };
}
