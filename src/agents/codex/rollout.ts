import type { TranscriptEvent } from '../../core/events.js';
import { asArray, asRecord, asString, asTime, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { asText } from '../as-text.js';
import { computeDigest } from '../digest.js';
import { CallTracker } from './calls.js';
import { unwrapCommand } from './command.js';
import { SANDBOX_DENIAL } from './tool-output.js';
import { readTokenCount } from './usage.js';

const ENVELOPE_TYPES =
  /^(?:session_meta|response_item|event_msg|turn_context|world_state|token_usage_record|compacted)$/;
const UNWRAPPED_ITEM_TYPES = /^(?:message|reasoning|\w+_call(?:_output)?)$/;
const STDOUT_EVENT_TYPES =
  /^(?:session_configured|task_(?:started|complete)|exec_command_\w+|agent_(?:message|reasoning))$/;
/** These tools resume an interactive session later, and their end is not recorded. */
const RESUMING_TOOLS = /(spawn_agent|automation_update)\b/;
const NO_RESPONSE_ERROR = {
  kind: 'api',
  message: 'The model gave no answer. The session file does not say why.',
} as const;
/** What an active goal or a Stop hook sends to make the model continue. */
const CONTINUATION_PROMPT = /^<(?:codex_internal_context source="goal"|hook_prompt\b)/;
const ACTIVITY_EVENTS: TranscriptEvent[] = [{ type: 'activity' }];

/**
 * Reads Codex's three internal formats: session files with a `payload` envelope, session files of unwrapped model items
 * (0.29), and `{ id, msg }` events on stdout (0.39).
 */
export class RolloutReader {
  #format: 'envelope' | 'unwrapped' | 'stdout' | undefined;
  #calls = new CallTracker();
  #forkedFrom: unknown;
  #model: string | undefined;
  #headless = false;
  #interactive = false;
  /** The last item of the conversation was sent to the model. */
  #awaitsResponse = false;
  /** Older forms have no record for a turn's end, so any message may be the last. */
  #recordsTurnEnds = false;

  read(record: JsonRecord): ParsedRecord | undefined {
    const { type, payload, msg } = record;
    const at = asTime(record.timestamp);
    if (typeof type === 'string' && isRecord(payload) && at !== undefined) {
      if (!ENVELOPE_TYPES.test(type) && this.#format !== 'envelope') return undefined;
      this.#format = 'envelope';
      return type === 'session_meta'
        ? this.#readSessionHeader(payload, at)
        : { at, events: this.#readEnvelope(type, payload) };
    }
    if (isRecord(msg) && typeof record.id === 'string' && typeof msg.type === 'string') {
      if (!STDOUT_EVENT_TYPES.test(msg.type) && this.#format !== 'stdout') return undefined;
      this.#format = 'stdout';
      return { sessionId: asString(msg.session_id), events: this.#readStdoutEvent(msg) };
    }
    if (type === undefined && typeof record.id === 'string' && at !== undefined && 'instructions' in record) {
      this.#format = 'unwrapped';
      return this.#readSessionHeader(record, at);
    }
    if (this.#format !== 'unwrapped') return undefined;
    if (record.record_type === 'state') return { events: [] };
    return UNWRAPPED_ITEM_TYPES.test(asString(type) ?? '') ? { events: this.#readItem(record) } : undefined;
  }

  #readSessionHeader(meta: JsonRecord, at: number): ParsedRecord {
    // A fork's file repeats its parent's header.
    if (meta.id !== undefined && meta.id === this.#forkedFrom) return { at, events: [] };
    this.#forkedFrom = meta.forked_from_id;
    this.#headless = meta.source === 'exec';
    this.#recordsTurnEnds = false;
    this.#calls = new CallTracker();
    this.#calls.recordsCommandEnds = meta.history_mode === 'paginated';
    this.#interactive = meta.source === 'cli' || meta.source === 'vscode';
    const info = { version: asString(meta.cli_version), cwd: asString(meta.cwd), interactive: this.#interactive };
    return { sessionId: asString(meta.id), at, events: [{ type: 'session-info', ...info }] };
  }

  #readEnvelope(type: string, payload: JsonRecord): TranscriptEvent[] {
    switch (type) {
      case 'response_item':
        return this.#readItem(payload);
      case 'event_msg':
        return this.#readEvent(payload);
      case 'compacted':
        this.#awaitsResponse = false;
        return ACTIVITY_EVENTS;
      case 'turn_context':
        this.#model = asString(payload.model) ?? this.#model;
        return [{ type: 'session-info', model: asString(payload.model), cwd: asString(payload.cwd) }];
      case 'world_state':
        return this.#calls.readSessionChanges(getCommandSessions(payload));
      default:
        return [];
    }
  }

  /** An item of the conversation with the model. */
  #readItem(item: JsonRecord): TranscriptEvent[] {
    // Tagged messages need no response: they are the CLI's context, or a user's shell command.
    if (item.role === 'user') this.#awaitsResponse ||= !extractText(item).startsWith('<');
    else if (item.role !== 'developer') this.#awaitsResponse = asText(item.type).endsWith('_output');
    switch (item.type) {
      case 'function_call':
      case 'custom_tool_call':
      case 'local_shell_call':
        return [...this.#calls.readCallStart(item), ...(this.#interactive ? readResumingTask(item) : [])];
      case 'function_call_output':
      case 'custom_tool_call_output':
        return this.#calls.readCallEnd(item);
      case 'message':
        if (item.role === 'assistant') return this.#readAssistantText(extractText(item), item.phase);
        if (CONTINUATION_PROMPT.test(extractText(item))) return [{ type: 'turn-continued' }];
        // The CLI sends its own context as user messages too, in tags.
        return this.#format === 'unwrapped' && item.role === 'user' && !extractText(item).startsWith('<')
          ? this.#startTurn()
          : [];
      case 'reasoning':
      case 'web_search_call':
        return ACTIVITY_EVENTS;
      default:
        return [];
    }
  }

  /** An event for the user interface. */
  #readEvent(event: JsonRecord): TranscriptEvent[] {
    switch (event.type) {
      case 'task_started':
      case 'turn_started':
        this.#recordsTurnEnds = this.#format === 'envelope';
        return this.#startTurn(asRecord(event.turn_attribution).turn_trigger);
      case 'user_message':
        return this.#recordsTurnEnds ? [] : this.#startTurn();
      case 'agent_message':
        return this.#readAssistantText(asString(event.message) ?? '', event.phase);
      case 'task_complete':
      case 'turn_complete': {
        const text = asString(event.last_agent_message);
        // Before this record had an `error` member, a failed request left no other trace.
        const inferredError = this.#awaitsResponse && event.last_agent_message === null ? NO_RESPONSE_ERROR : undefined;
        const error = isRecord(event.error) ? classifyAgentError(asString(event.error.message)) : inferredError;
        this.#awaitsResponse = false;
        return [{ type: 'turn-ended', text, error }];
      }
      case 'turn_aborted':
        this.#awaitsResponse = false;
        return [{ type: 'turn-ended', interrupted: true }];
      case 'error':
        this.#awaitsResponse = false;
        return [{ type: 'turn-ended', error: classifyAgentError(asString(event.message)) }];
      case 'stream_error':
        return [{ type: 'retry' }];
      case 'token_count':
        return readTokenCount(event, this.#model);
      case 'exec_command_end':
        return this.#calls.readCommandEnd(event);
      case 'item_completed': {
        const item = asRecord(event.item);
        if (item.aggregated_output === SANDBOX_DENIAL)
          return [{ type: 'call-denied', callId: asString(item.id) ?? '', tool: 'shell' }];
        return item.type === 'CommandExecution' ? this.#calls.readCommandEnd(item) : [];
      }
      default:
        return [];
    }
  }

  /** Stdout has no model items, so its calls are read from events. */
  #readStdoutEvent(event: JsonRecord): TranscriptEvent[] {
    const callId = asString(event.call_id) ?? '';
    if (event.type === 'exec_command_begin') {
      const command = unwrapCommand(event.command);
      return [
        {
          type: 'call-started',
          callId,
          tool: 'shell',
          kind: 'shell',
          signature: computeDigest(command ?? ''),
          command,
        },
      ];
    }
    if (event.type === 'exec_command_end') {
      const digest = (): string => computeDigest(JSON.stringify([event.exit_code, event.stdout, event.stderr]));
      return [{ type: 'call-ended', callId, outcome: event.exit_code === 0 ? 'ok' : 'error', digest }];
    }
    return /^(?:agent_reasoning|patch_|mcp_)/.test(asText(event.type)) ? ACTIVITY_EVENTS : this.#readEvent(event);
  }

  /** Each prompt of `codex exec` is a process of its own, and a resumed file has no other sign of that. */
  #startTurn(trigger: unknown = this.#headless ? 'exec' : undefined): TranscriptEvent[] {
    if (trigger !== 'exec') return [{ type: 'turn-started' }];
    this.#calls.reset();
    return [{ type: 'session-info', launch: true, interactive: false }, { type: 'turn-started' }];
  }

  #readAssistantText(text: string, phase: unknown): TranscriptEvent[] {
    const textEvent = { type: 'text', text } as const;
    return this.#recordsTurnEnds || phase === 'commentary' ? [textEvent] : [textEvent, { type: 'turn-ended' }];
  }
}

function readResumingTask({ name, input }: JsonRecord): TranscriptEvent[] {
  const taskId = RESUMING_TOOLS.exec(asText(name === 'exec' ? input : name))?.[1];
  return taskId === undefined ? [] : [{ type: 'task-started', taskId, kind: 'other', endUnobservable: true }];
}

const getCommandSessions = ({ state }: JsonRecord): JsonRecord =>
  asRecord(asRecord(asRecord(state).command_sessions).sessions);

const extractText = (message: JsonRecord): string =>
  asArray(message.content)
    .map((part) => asString(asRecord(part).text) ?? '')
    .join('');
