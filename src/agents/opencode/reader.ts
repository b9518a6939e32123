import type { AgentError, CallEnded, TranscriptEvent } from '../../core/events.js';
import { asArray, asNumber, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { computeDigest } from '../digest.js';
import { estimateCost } from '../pricing/estimate-cost.js';

const READ_ONLY_TOOLS = /^(?:read|glob|grep|list|todoread|todowrite|webfetch|websearch|skill|lsp)$/;
const REJECTION_MESSAGE = 'The user rejected permission';
const RULE_DENIAL_MESSAGE = 'The user has specified a rule which prevents';
const TIMED_OUT = /tool terminated command after exceeding timeout|Command timed out after/;
const ERROR_BY_FINISH_REASON: Record<string, AgentError | undefined> = {
  length: { kind: 'limit', message: 'The model reached its output limit.' },
  'content-filter': { kind: 'api', message: "The provider's content filter stopped the model." },
  error: { kind: 'api', message: 'The model stopped with an error.' },
};

/** One request to the model, and the tool calls that it asked for. */
interface ModelStep {
  messageId?: unknown;
  text: string;
  hasToolCall: boolean;
  /** A permission request was rejected, which ends the turn. */
  isRejected?: boolean;
}

/** The output of `opencode run --format json`, and of `opencode export`. Both hold the same message parts. */
export class OpenCodeReader {
  /** Sessions with an open turn, mapped to whether that turn has any text or tool call. */
  readonly #turns = new Map<string, boolean>();
  #step: ModelStep = { text: '', hasToolCall: false };
  /** An export may be of an interactive session, in which a rejection is the user's interruption. */
  #isExport = false;

  read(record: JsonRecord): ParsedRecord | undefined {
    const sessionId = asString(record.sessionID);
    if (sessionId === undefined) return this.#readExport(record);
    const at = asTime(record.timestamp);
    if (record.type === 'error' && at !== undefined)
      return { sessionId, at, events: this.#readFailure(sessionId, record) };
    if (!isRecord(record.part) || typeof record.type !== 'string') return undefined;
    const type = record.type === 'tool_use' ? 'tool' : record.type.replace('_', '-');
    return { sessionId, at, events: this.#readPart(sessionId, type, record.part) };
  }

  #readExport({ info, messages }: JsonRecord): ParsedRecord | undefined {
    const { id, version, directory, time } = asRecord(info);
    if (typeof id !== 'string' || !id.startsWith('ses_') || !Array.isArray(messages)) return undefined;
    this.#isExport = true;
    const events = messages.map(asRecord).flatMap((message) => {
      const { role, error, summary } = asRecord(message.info);
      const parts = asArray(message.parts).map(asRecord);
      // A compaction is not a turn, and its summary is not the agent's final message.
      if (summary === true || parts.some(({ type }) => type === 'compaction')) return [];
      if (role === 'user' && parts.length > 0 && parts.every(({ ignored }) => ignored === true)) return [];
      if (role === 'user') this.#turns.delete(id);
      if (role !== 'assistant') return this.#ensureTurn(id);
      const partEvents = parts.flatMap((part) => this.#readPart(id, part.type, part));
      return error ? [...partEvents, ...this.#readFailure(id, { error })] : partEvents;
    });
    // An export does not record whether the session was interactive, so assume that it was.
    const sessionInfo = { version: asString(version), cwd: asString(directory), interactive: true };
    return {
      sessionId: id,
      at: asTime(asRecord(time).updated),
      events: [{ type: 'session-info', ...sessionInfo }, ...events],
    };
  }

  #readPart(sessionId: string, type: unknown, part: JsonRecord): TranscriptEvent[] {
    switch (type) {
      case 'step-start': {
        const isRetry = part.messageID !== undefined && part.messageID === this.#step.messageId;
        this.#step = { messageId: part.messageID, text: '', hasToolCall: false };
        return [...this.#ensureTurn(sessionId), { type: isRetry ? 'retry' : 'activity' }];
      }
      case 'text': {
        const text = asString(part.text) ?? '';
        if (text.trim() === '') return [];
        this.#step.text = text;
        return [...this.#ensureTurn(sessionId, true), { type: 'text', text }];
      }
      case 'tool': {
        const error = asString(asRecord(part.state).error);
        if (error?.startsWith(REJECTION_MESSAGE)) this.#step.isRejected = true;
        this.#step.hasToolCall = true;
        return [...this.#ensureTurn(sessionId, true), ...readToolCall(part)];
      }
      case 'step-finish':
        return [readUsage(part), ...this.#finishStep(sessionId, asString(part.reason))];
      case 'reasoning':
        return [{ type: 'activity' }];
      default:
        return [];
    }
  }

  #finishStep(sessionId: string, reason = 'stop'): TranscriptEvent[] {
    const { text, hasToolCall, isRejected } = this.#step;
    this.#step = { text: '', hasToolCall: false };
    // With no user to ask, OpenCode rejects the tool call and exits 0. If it is configured to continue, the turn
    // reopens.
    if (isRejected) return [{ type: 'turn-ended', interrupted: this.#isExport }];
    // Some providers say `stop` after a tool call too.
    if (hasToolCall || reason === 'tool-calls' || (reason === 'unknown' && !text))
      return text ? [{ type: 'turn-continued' }] : [];
    const isEmptyTurn = this.#turns.get(sessionId) === false;
    this.#turns.delete(sessionId);
    const error = isEmptyTurn ? ({ kind: 'api', message: 'The model gave an empty answer.' } as const) : undefined;
    return [
      {
        type: 'turn-ended',
        text,
        error: Object.hasOwn(ERROR_BY_FINISH_REASON, reason) ? ERROR_BY_FINISH_REASON[reason] : error,
      },
    ];
  }

  #readFailure(sessionId: string, record: JsonRecord): TranscriptEvent[] {
    const { name, data } = asRecord(record.error);
    const { message, statusCode } = asRecord(data);
    const started = this.#ensureTurn(sessionId);
    this.#turns.delete(sessionId);
    if (name === 'MessageAbortedError') return [...started, { type: 'turn-ended', interrupted: true }];
    if (name === 'MessageOutputLengthError')
      return [...started, { type: 'turn-ended', error: ERROR_BY_FINISH_REASON.length }];
    const status = name === 'ProviderAuthError' ? 401 : asNumber(statusCode);
    return [
      ...started,
      { type: 'turn-ended', error: classifyAgentError(asString(message ?? name ?? record.error), status) },
    ];
  }

  /** The prompt is never printed: a turn shows only by what follows it. */
  #ensureTurn(sessionId: string, hasOutput = false): TranscriptEvent[] {
    const hadOutput = this.#turns.get(sessionId);
    this.#turns.set(sessionId, hasOutput || hadOutput === true);
    return hadOutput === undefined ? [{ type: 'turn-started' }] : [];
  }
}

function readToolCall(part: JsonRecord): TranscriptEvent[] {
  const callId = asString(part.callID ?? part.id) ?? '';
  const tool = asString(part.tool) ?? '';
  const state = asRecord(part.state);
  const { description, ...input } = asRecord(state.input);
  const call = { type: 'call-started', callId, tool, signature: computeDigest(JSON.stringify([tool, input])) } as const;
  const shell = {
    command: asString(input.command),
    description: asString(description),
    timeoutMs: asNumber(input.timeout),
  };
  const started: TranscriptEvent =
    tool === 'bash'
      ? { ...call, kind: 'shell', ...shell }
      : { ...call, kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other' };
  if (state.status === 'pending' || state.status === 'running') return [started];
  const output = asString(state.output ?? state.error) ?? '';
  const ended = {
    type: 'call-ended',
    callId,
    outcome: getCallOutcome(state, output),
    digest: () => output,
  } as const;
  const { background, jobId } = asRecord(state.metadata);
  if (background !== true) return [started, ended];
  const taskId = asString(jobId) ?? callId;
  return [started, { type: 'task-started', taskId, kind: 'other', callId, endUnobservable: true }, ended];
}

/** A command that failed or timed out is `completed` too. */
function getCallOutcome({ status, metadata }: JsonRecord, output: string): CallEnded['outcome'] {
  const { exit } = asRecord(metadata);
  if (exit === null && TIMED_OUT.test(output.slice(-500))) return 'timed-out';
  if (status === 'error' && (output.startsWith(REJECTION_MESSAGE) || output.startsWith(RULE_DENIAL_MESSAGE)))
    return 'denied';
  return status === 'error' || (exit !== undefined && exit !== 0) ? 'error' : 'ok';
}

function readUsage(part: JsonRecord): TranscriptEvent {
  const { total, input, output, reasoning, cache } = asRecord(part.tokens);
  const getCount = (value: unknown): number => asNumber(value) ?? 0;
  const counts = {
    input: getCount(input),
    output: getCount(output) + getCount(reasoning),
    cacheRead: getCount(asRecord(cache).read),
    cacheWrite: getCount(asRecord(cache).write),
  };
  const tokens = asNumber(total) ?? Object.values(counts).reduce((sum, count) => sum + count);
  const costUsd = asNumber(part.cost);
  // OpenCode reports a cost of 0 for a model that its own price list lacks.
  const unpriced = costUsd ? undefined : estimateCost(undefined, counts).unpriced;
  return { type: 'usage', requestId: asString(part.id), tokens, costUsd, unpriced };
}
