import type { TranscriptEvent } from '../../core/events.js';
import { asArray, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { asText } from '../as-text.js';
import { CallTracker } from './calls.js';
import { LOOP_DETECTED_ERROR } from './errors.js';
import { readRequestUsage } from './usage.js';

/** The message that the CLI opens every chat with. Its id is a hash, where the others have a UUID. */
const CONTEXT_ID = /^[\da-f]{32}$/;
const MESSAGE_TYPES = /^(?:user|gemini|info|warning|error)$/;
const FINAL_CALL_STATUSES = /^(?:success|error|cancelled)$/;
const REQUEST_FAILED_ERROR = {
  kind: 'api',
  message: 'A request to the model failed. The session file does not say why.',
} as const;

/**
 * Reads a session file: lines that add, rewrite and remove messages, or in older versions one object with all of them.
 * Turn ends are not recorded: a response without tool calls ends the turn, and later calls reopen it.
 */
export class ChatFileReader {
  #sessionId: string | undefined;
  #calls = new CallTracker();
  /** Messages and calls are written again whenever they change. */
  readonly #seenIds = new Set<unknown>();
  /** The last message to the model, while it has no answer. */
  #request: { id: unknown; isLoopWarning: boolean } | undefined;
  #interrupted = false;
  /** A headless process takes one prompt. */
  #promptCount = 0;

  read(record: JsonRecord): ParsedRecord | undefined {
    if (typeof record.sessionId === 'string' && typeof record.projectHash === 'string') {
      if (record.sessionId !== this.#sessionId) this.#seenIds.clear();
      this.#sessionId = record.sessionId;
      const events = [...this.#readLaunch(), ...this.#readMessages(record.messages)];
      return { sessionId: this.#sessionId, at: asTime(record.lastUpdated), events };
    }
    if (this.#sessionId === undefined) return undefined;
    if (isRecord(record.$set)) {
      const { sessionId, messages, lastUpdated } = record.$set;
      return {
        at: asTime(lastUpdated),
        events: [...(sessionId ? this.#readLaunch() : []), ...this.#readMessages(messages)],
      };
    }
    if (isRecord(record.$patch)) return { events: this.#readRemoval(asArray(record.$patch.removeIds)) };
    if ('$rewindTo' in record) return { events: this.#readRemoval([record.$rewindTo]) };
    if (typeof record.id !== 'string' || !MESSAGE_TYPES.test(asText(record.type))) return undefined;
    // A rewritten message keeps its first time, while its calls carry that of their last change.
    const changedAt = asRecord(asArray(record.toolCalls).at(-1)).timestamp;
    return { at: asTime(changedAt ?? record.timestamp), events: this.#readMessage(record) };
  }

  #readLaunch(): TranscriptEvent[] {
    this.#calls = new CallTracker();
    this.#request = undefined;
    this.#promptCount = 0;
    return [{ type: 'session-info', launch: true }];
  }

  #readMessages(messages: unknown): TranscriptEvent[] {
    return asArray(messages).flatMap((message) => this.#readMessage(asRecord(message)));
  }

  #readMessage(message: JsonRecord): TranscriptEvent[] {
    const isNew = this.#isNew(message.id);
    if (message.type === 'gemini') return this.#readModelMessage(message, isNew);
    if (!isNew) return [];
    const text = extractText(message.content);
    if (message.type === 'error') return [{ type: 'turn-ended', error: classifyAgentError(text) }];
    if (message.type !== 'user')
      return /^Request cancelled/.test(text) ? [{ type: 'turn-ended', interrupted: true }] : [];
    if (CONTEXT_ID.test(asText(message.id)) || text.startsWith('<session_context>')) return [];
    this.#request = { id: message.id, isLoopWarning: text.startsWith('System: Potential loop') };
    const responses = getFunctionResponses(message.content);
    if (responses.length > 0) return responses.flatMap((response) => this.#endCall(response.id, response));
    if (text.startsWith('System: ')) return [];
    const events: TranscriptEvent[] = this.#interrupted ? [{ type: 'turn-ended', interrupted: true }] : [];
    if (++this.#promptCount === 2) events.push({ type: 'session-info', interactive: true });
    return [...events, { type: 'turn-started' }];
  }

  #readModelMessage(message: JsonRecord, isNew: boolean): TranscriptEvent[] {
    const text = isNew ? extractText(message.content) : '';
    // The CLI inserts this placeholder before a prompt or warning that would directly follow a tool result.
    this.#interrupted = text.startsWith('[The previous response was interrupted');
    if (this.#interrupted) return [];
    const events: TranscriptEvent[] = [];
    if (isNew) {
      this.#request = undefined;
      events.push({ type: 'session-info', model: asString(message.model) }, { type: 'activity' });
    }
    events.push(...readRequestUsage(asString(message.id), asString(message.model), asRecord(message.tokens)));
    const calls = asArray(message.toolCalls).map(asRecord);
    if (text.trim()) events.push({ type: 'text', text });
    if (text.trim() && calls.length === 0) events.push({ type: 'turn-ended' });
    return events.concat(calls.flatMap((call) => this.#readCall(call)));
  }

  #readCall({ id, name, args, status, result }: JsonRecord): TranscriptEvent[] {
    const started = this.#isNew(id) ? this.#calls.readCallStart(asText(id), asText(name), args) : [];
    if (!FINAL_CALL_STATUSES.test(asText(status))) return started;
    const ended = this.#endCall(id, getFunctionResponses(result)[0] ?? {}, status !== 'success');
    // This is how a subagent, which has a file of its own, ends its turn.
    const isLast = name === 'complete_task' && status === 'success' && ended.length > 0;
    return [...started, ...ended, ...(isLast ? [{ type: 'turn-ended', text: '' } as const] : [])];
  }

  #endCall(id: unknown, { response }: JsonRecord, failed = false): TranscriptEvent[] {
    const { output, error } = asRecord(response);
    return this.#calls.readCallEnd(asText(id), asString(output ?? error) ?? '', failed || error !== undefined);
  }

  /** The only trace of a failure is that the request is removed from the history. */
  #readRemoval(ids: readonly unknown[]): TranscriptEvent[] {
    const request = this.#request;
    if (!request || !ids.includes(request.id)) return [];
    this.#request = undefined;
    return [{ type: 'turn-ended', error: request.isLoopWarning ? LOOP_DETECTED_ERROR : REQUEST_FAILED_ERROR }];
  }

  #isNew(id: unknown): boolean {
    return id === undefined || (!this.#seenIds.has(id) && Boolean(this.#seenIds.add(id)));
  }
}

const getFunctionResponses = (parts: unknown): JsonRecord[] =>
  asArray(parts)
    .map((part) => asRecord(part).functionResponse)
    .filter(isRecord);

const extractText = (content: unknown): string =>
  asString(content) ??
  asArray(content)
    .map(asRecord)
    .map((part) => (part.thought ? '' : (asString(part.text) ?? '')))
    .join('');
