import type { TaskStarted, TranscriptEvent } from '../../core/events.js';
import { asArray, asLazyValue, asRecord, asString, getSource, type JsonRecord } from '../../core/json.js';
import { isDeniedResult } from './denials.js';
import { readError } from './errors.js';
import { createInferredTask, createTurnEndedEvent, readDelivery } from './notifications.js';
import type { ReaderState } from './reader-state.js';
import { readCall } from './tool-calls.js';
import { extractText, readEndedCall, readEndedTask, readStartedTask, readSubagentReport } from './tool-results.js';
import { readRequestUsage } from './usage.js';

/** Bounds the calls whose results are missing from a log. Far more than can be open at once. */
const MAX_OPEN_CALL_COUNT = 1000;
const MAX_KNOWN_TASK_COUNT = 1000;
/** With `--json-schema`, the input of this tool is the final message. */
const STRUCTURED_OUTPUT_TOOL = 'StructuredOutput';
const SUBAGENT_TOOLS = new Set<unknown>(['Agent', 'Task']);
const TURN_END_STOP_REASONS = new Set<unknown>(['end_turn', 'stop_sequence', 'refusal']);
/** The CLI's records of local commands, which the model does not answer. */
const LOCAL_INPUT = /^\s*(?:<(?:command-name|local-command-|bash-(?:input|stdout|stderr))|Caveat: )/;
const EXIT_COMMAND = /^\s*<command-name>\/(?:exit|quit)</;
const PEER_MESSAGE = /^(?:[^<]{0,200}\n)?<(?:teammate-message|cross-session-message|channel) \w+="([^"]{1,100})"/;
const PEER_INBOX = /\bMessage sent to ([^'\n]{1,100})'s inbox/;

export function readAssistant(record: JsonRecord, state: ReaderState, events: TranscriptEvent[]): void {
  const message = asRecord(record.message);
  const subagent = getSubagentId(record, state);
  const usage = readRequestUsage(message, subagent !== undefined);
  if (usage) events.push(usage);
  events.push({ type: 'activity' });
  const blocks =
    typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : asArray(message.content);

  if (message.model === '<synthetic>' || record.isApiErrorMessage === true) {
    const text = extractText(blocks);
    const failed = record.isApiErrorMessage === true || record.error !== undefined || text.startsWith('API Error');
    if (failed && subagent === undefined) events.push({ type: 'turn-ended', error: readError(record, text) });
    return;
  }
  if (subagent === undefined && typeof message.model === 'string' && message.model !== state.model) {
    state.model = message.model;
    events.push({ type: 'session-info', model: message.model });
  }
  let append = false;
  for (const value of blocks) {
    const block = asRecord(value);
    if (block.type === 'tool_use' && block.name === STRUCTURED_OUTPUT_TOOL && subagent === undefined) {
      events.push({ type: 'text', text: JSON.stringify(getSource(asRecord(block.input)).value()) });
      state.hasText = true;
    } else if (block.type === 'tool_use') {
      const call = readCall(block, subagent);
      if (state.calls.size >= MAX_OPEN_CALL_COUNT) state.calls.clear();
      state.calls.set(call.callId, call);
      state.hasCalls = true;
      if (subagent === undefined) state.hasText = false;
      events.push(call);
    } else if (subagent === undefined && typeof block.text === 'string' && block.text.trim() !== '') {
      events.push({ type: 'text', text: append ? `\n${block.text}` : block.text, append });
      state.hasText = append = true;
    }
  }
  if (subagent !== undefined) return;
  state.hasActivity = true;
  if (TURN_END_STOP_REASONS.has(message.stop_reason) && state.hasText) events.push(createTurnEndedEvent(state));
}

export function readUser(
  record: JsonRecord,
  state: ReaderState,
  at: number | undefined,
  events: TranscriptEvent[],
): void {
  const { content } = asRecord(record.message);
  const subagent = getSubagentId(record, state);
  const results: JsonRecord[] = [];
  let hasText = typeof content === 'string';
  for (const value of asArray(content)) {
    const block = asRecord(value);
    if (block.type === 'tool_result') results.push(block);
    else hasText = true;
  }
  const detail = asRecord(results.length === 1 ? (record.toolUseResult ?? record.tool_use_result) : undefined);
  for (const block of results) {
    const callId = asString(block.tool_use_id) ?? '';
    const result = { block, content: asLazyValue(block.content), detail, call: state.calls.get(callId), at };
    state.calls.delete(callId);
    const started = readStartedTask(result);
    if (started) recordTaskStart(started, record, state, events);
    else if (result.call?.tool === 'SendMessage')
      recordPeer(PEER_INBOX.exec(extractText(result.content.value()))?.[1], state, events);
    const ended = readEndedTask(result);
    if (ended) events.push(ended);
    const isDenied =
      block.is_error === true && isDeniedResult(record, callId, extractText(result.content.value()), state);
    events.push(readEndedCall(result, isDenied));
    const isSubagentResult = !started && block.is_error !== true && SUBAGENT_TOOLS.has(result.call?.tool);
    if (isSubagentResult) events.push({ type: 'subagent-reported', callId, text: readSubagentReport(result) });
  }
  const text = hasText ? extractText(content) : '';
  readDelivery(text, state, events);
  if (subagent !== undefined) return;
  if (text.trimStart().startsWith('[Request interrupted by user')) {
    events.push({ type: 'turn-ended', interrupted: true });
  } else if (record.toolEndsTurn === true) {
    events.push(createTurnEndedEvent(state));
  } else if (results.length === 0) readInput(record, text, state, events);
}

function recordTaskStart(task: TaskStarted, record: JsonRecord, state: ReaderState, events: TranscriptEvent[]): void {
  state.hasPeers ||= task.kind === 'agent' && task.endUnobservable === true;
  task.endUnobservable ||=
    task.kind !== 'wakeup' && hidesTaskEnds(task.taskId, record, state, getSubagentId(record, state));
  if (state.startedTasks.size >= MAX_KNOWN_TASK_COUNT) state.startedTasks.clear();
  state.startedTasks.set(task.taskId, task.kind);
  events.push(task);
}

/** Reads a message to the main agent that is not a tool result. */
function readInput(record: JsonRecord, text: string, state: ReaderState, events: TranscriptEvent[]): void {
  // Scheduled prompts and peer messages are also marked as meta messages.
  const isForModel = state.dequeued || record.turnOrigin !== undefined;
  const isMetaMessage = record.isMeta === true || record.isCompactSummary === true || record.isSynthetic === true;
  state.dequeued = false;
  if (LOCAL_INPUT.test(text) || record.shouldQuery === false) {
    state.exited ||= EXIT_COMMAND.test(text);
  } else if (text.startsWith('Stop hook feedback')) {
    state.hasText = state.hasActivity = false;
    events.push({ type: 'turn-continued' });
  } else if (isForModel || !isMetaMessage) {
    if (state.exited) events.push({ type: 'session-info', launch: true });
    state.hasText = state.hasActivity = state.exited = false;
    events.push({ type: 'turn-started' });
  }
  recordPeer(PEER_MESSAGE.exec(text)?.[1], state, events);
}

/** A peer that exchanges messages with the agent can start another turn. */
function recordPeer(name: string | undefined, state: ReaderState, events: TranscriptEvent[]): void {
  if (name === undefined || state.hasPeers) return;
  state.hasPeers = true;
  events.push(createInferredTask(name, 'agent'));
}

function getSubagentId(record: JsonRecord, state: ReaderState): string | undefined {
  if (record.isSidechain === true) return state.hasMainRecords ? (asString(record.agentId) ?? 'subagent') : undefined;
  const parentCall = asString(record.parent_tool_use_id);
  if (parentCall === undefined) state.hasMainRecords = true;
  return parentCall;
}

/** Before 2.1 a task's end is recorded only if the model polls it. A subagent's file may omit it in any version. */
function hidesTaskEnds(taskId: string, record: JsonRecord, state: ReaderState, subagent: string | undefined): boolean {
  const isStream = record.sessionId === undefined;
  if (!isStream && (subagent !== undefined || record.isSidechain === true)) return true;
  if (state.announcesTasks) return false;
  // The oldest streams name no version, and are known by their ids.
  if (state.version === undefined) return /^(?:bash_\d+|[\da-f]{6})$/.test(taskId);
  // Streams without task start records report task ends late or never.
  return (isStream ? /^(?:[01]\.|2\.0\.|2\.1\.[1-3]?\d$)/ : /^(?:[01]\.|2\.0\.)/).test(state.version);
}
