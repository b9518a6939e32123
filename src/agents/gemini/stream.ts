import type { AgentError, TranscriptEvent } from '../../core/events.js';
import { asArray, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { CallTracker } from './calls.js';
import { NO_RESPONSE_ERROR, parseFatalWarning, parseReportedError } from './errors.js';
import { readProcessUsage } from './usage.js';

/** The output of `--output-format stream-json`. */
export class StreamReader {
  #recognized = false;
  #calls = new CallTracker();
  /** Text arrives in chunks, with no marker at the end of a message. */
  #isInMessage = false;
  #hasResponse = false;
  #error: AgentError | undefined;

  read(record: JsonRecord): ParsedRecord | undefined {
    if (typeof record.timestamp !== 'string') return undefined;
    const events = this.#readEvents(record);
    if (!events) return undefined;
    this.#recognized = true;
    this.#isInMessage = events[0]?.type === 'text';
    return { sessionId: asString(record.session_id), at: asTime(record.timestamp), events };
  }

  #readEvents(record: JsonRecord): TranscriptEvent[] | undefined {
    const callId = asString(record.tool_id);
    switch (record.type) {
      case 'init':
        if (typeof record.session_id !== 'string' || typeof record.model !== 'string') return undefined;
        this.#calls = new CallTracker();
        return [{ type: 'session-info', model: record.model, launch: true, interactive: false }];
      case 'message':
        return this.#recognized || record.delta === true ? this.#readMessage(record) : undefined;
      case 'tool_use':
        if (callId === undefined || typeof record.tool_name !== 'string' || !('parameters' in record)) return undefined;
        this.#hasResponse = false;
        return this.#calls.readCallStart(callId, record.tool_name, record.parameters);
      case 'tool_result':
        if (callId === undefined || !this.#recognized) return undefined;
        return this.#calls.readCallEnd(
          callId,
          asString(record.output ?? asRecord(record.error).message) ?? '',
          record.status !== 'success',
        );
      case 'error':
        if (!this.#recognized || record.severity === undefined) return undefined;
        this.#error =
          parseFatalWarning(record.message) ?? (record.severity === 'error' ? parseReportedError(record) : this.#error);
        return asString(record.message)?.startsWith('Agent execution blocked') ? [{ type: 'turn-continued' }] : [];
      case 'result': {
        const isGeminiRecord = this.#recognized || 'tool_calls' in asRecord(record.stats);
        return isGeminiRecord && typeof record.status === 'string' ? this.#readResult(record) : undefined;
      }
      default:
        return undefined;
    }
  }

  #readMessage({ role, content }: JsonRecord): TranscriptEvent[] | undefined {
    if (typeof content !== 'string') return undefined;
    // An error followed by another message was not fatal.
    this.#error = undefined;
    if (role === 'assistant') {
      this.#hasResponse ||= content.trim() !== '';
      return [{ type: 'text', text: content, append: this.#isInMessage }];
    }
    this.#hasResponse = false;
    return [{ type: 'turn-started' }];
  }

  #readResult({ status, error, stats }: JsonRecord): TranscriptEvent[] {
    const reported = isRecord(error) ? parseReportedError(error) : this.#error;
    return [
      readProcessUsage(asRecord(stats)),
      {
        type: 'turn-ended',
        error: reported ?? (status === 'success' && this.#hasResponse ? undefined : NO_RESPONSE_ERROR),
      },
    ];
  }
}

/** Reads the output of `--output-format json`, which has only the final result. */
export function readDocument(record: JsonRecord): ParsedRecord | undefined {
  const { response, stats, error, warnings } = record;
  const { models, tools } = asRecord(stats);
  const sessionId = asString(record.session_id);
  const isFailure = sessionId !== undefined && Object.keys(record).length === 2 && 'message' in asRecord(error);
  if (!isFailure && !(isRecord(models) && isRecord(tools) && ('response' in record || error))) return undefined;
  const text = asString(response) ?? '';
  const failure = isRecord(error) ? parseReportedError(error) : asArray(warnings).map(parseFatalWarning).find(Boolean);
  const ended = { type: 'turn-ended', text, error: failure ?? (text.trim() ? undefined : NO_RESPONSE_ERROR) } as const;
  const info = { type: 'session-info', launch: true, interactive: false } as const;
  return { sessionId, events: [info, { type: 'turn-started' }, readProcessUsage(asRecord(stats)), ended] };
}
