import type { CallEnded, CallStarted, TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, isRecord, type JsonRecord } from '../../core/json.js';
import type { ParsedRecord } from '../agent.js';
import { classifyAgentError } from '../agent-error.js';
import { asText } from '../as-text.js';
import { computeDigest } from '../digest.js';
import { toTaskEndStatus } from './calls.js';
import { unwrapCommand } from './command.js';
import { SANDBOX_DENIAL } from './tool-output.js';

const TOOL_ITEMS = /^(?:command_execution|file_change|mcp_tool_call|collab_tool_call|tool_call|web_search)$/;
/** The tools of `tool_call` items, which have no arguments and no output. */
const WAITING_TOOLS = new Map<unknown, CallStarted['kind']>([
  ['write_stdin', 'poll'],
  ['sleep', 'sleep'],
]);
/** In code mode these run a script and wait for it. Its commands have items of their own, and its polls have none. */
const SCRIPT_TOOLS: unknown[] = ['exec', 'wait'];
const MAX_COMPLETED_ID_COUNT = 1000;
const UNKNOWN_ITEM: TranscriptEvent[] = [{ type: 'activity' }];

/**
 * Reads the output of one `codex exec --json` process. Before 0.182 that records neither a command's yield nor its
 * polls, so a command is in the background once the model continues before it has ended.
 */
export class ThreadReader {
  /** True once its turn has ended, after which the process writes nothing. */
  hasEnded = false;
  #recognized: boolean;
  readonly #idSuffix: string;
  /** A logger that reorders lines may put an item's start after its end. */
  readonly #completedIds = new Set<string>();
  readonly #commandsById = new Map<string, unknown>();
  readonly #openCallIds = new Set<string>();
  /** The open calls that are commands. An id moves from the first set to the second when another call ends. */
  readonly #recentCommandIds = new Set<string>();
  readonly #overlappedCommandIds = new Set<string>();
  readonly #taskIds = new Set<string>();
  #finalText = '';

  /** `id` is absent if the input lacks `thread.started`. Item ids start again in each launch of a thread. */
  constructor(
    readonly id?: string,
    launchCount = 1,
  ) {
    this.#recognized = id !== undefined;
    this.#idSuffix = launchCount === 1 ? '' : `.${launchCount}`;
  }

  /** True if `record` is about a command that this process has started and not finished. */
  hasOpenCommand({ item }: JsonRecord): boolean {
    const { id, command } = asRecord(item);
    return command !== undefined && this.#commandsById.get(asText(id)) === command;
  }

  read(record: JsonRecord): ParsedRecord | undefined {
    const events = this.#readEvents(record);
    if (!events) return undefined;
    this.#recognized = true;
    return { events, hasUnknownType: events === UNKNOWN_ITEM };
  }

  #readEvents(record: JsonRecord): TranscriptEvent[] | undefined {
    const { type, item } = record;
    if (isRecord(item) && /^item\.(?:started|updated|completed)$/.test(asText(type))) return this.#readItem(item, type);
    if (type === 'turn.completed' && (this.#recognized || 'input_tokens' in asRecord(record.usage))) {
      const usage = asRecord(record.usage);
      const tokens = (asNumber(usage.input_tokens) ?? 0) + (asNumber(usage.output_tokens) ?? 0);
      return [{ type: 'totals', tokens }, ...this.#endTurn({ type: 'turn-ended', text: this.#finalText })];
    }
    if (type === 'turn.failed' && isRecord(record.error)) {
      return this.#endTurn({ type: 'turn-ended', error: classifyAgentError(asString(record.error.message)) });
    }
    if (type === 'turn.started' && (this.#recognized || Object.keys(record).length === 1)) {
      this.#finalText = '';
      this.hasEnded = false;
      this.#completedIds.clear();
      return [{ type: 'turn-started' }];
    }
    // A fatal error is followed by `turn.failed`.
    if (type === 'error' && this.#recognized && typeof record.message === 'string' && !('timestamp' in record)) {
      return record.message.startsWith('Reconnecting') ? [{ type: 'retry' }] : [];
    }
    return undefined;
  }

  #readItem(item: JsonRecord, stage: unknown): TranscriptEvent[] {
    const kind = asString(item.type ?? item.item_type) ?? '';
    if (kind === 'error') return [];
    if (kind === 'tool_call' && SCRIPT_TOOLS.includes(item.tool)) return [{ type: 'activity' }];
    if (TOOL_ITEMS.test(kind)) return this.#readToolItem(kind, item, stage === 'item.completed');
    if (kind === 'reasoning') return [...this.#moveAllToBackground(), { type: 'activity' }];
    const isMessage = /^(?:agent|assistant)_message$/.test(kind);
    if (!isMessage && kind !== 'todo_list') return UNKNOWN_ITEM;
    if (!isMessage || stage !== 'item.completed') return [{ type: 'activity' }];
    const text = asString(item.text) ?? '';
    // The stream does not show a Stop hook. Its only trace is a message that directly follows another.
    const continuation: TranscriptEvent[] = text === this.#finalText ? [{ type: 'turn-continued' }] : [];
    this.#finalText = text;
    return [...this.#moveAllToBackground(), ...continuation, { type: 'text', text }];
  }

  #readToolItem(kind: string, item: JsonRecord, isCompleted: boolean): TranscriptEvent[] {
    const itemId = asText(item.id);
    if (!isCompleted && this.#completedIds.delete(itemId)) return [];
    const id = `${itemId}${this.#idSuffix}`;
    const isKnown = this.#openCallIds.has(id) || this.#taskIds.has(id);
    const started = isKnown ? [] : this.#startCall(id, kind, item);
    if (!isCompleted) {
      this.#commandsById.set(itemId, item.command);
      return started;
    }
    this.#commandsById.delete(itemId);
    if (this.#completedIds.size >= MAX_COMPLETED_ID_COUNT) this.#completedIds.clear();
    if (!isKnown) this.#completedIds.add(itemId);
    return [...started, ...this.#endCall(id, item)];
  }

  #startCall(callId: string, kind: string, item: JsonRecord): TranscriptEvent[] {
    // Calls that start together are parallel. One that starts after another's end is a new step of the model's.
    const waitKind = kind === 'tool_call' ? WAITING_TOOLS.get(item.tool) : undefined;
    const backgroundEvents = waitKind
      ? this.#moveAllToBackground()
      : this.#moveToBackground(this.#overlappedCommandIds);
    const command = kind === 'command_execution' ? unwrapCommand(item.command) : undefined;
    this.#openCallIds.add(callId);
    if (command !== undefined) this.#recentCommandIds.add(callId);
    this.#finalText = '';
    // These items omit what distinguishes two calls, such as the text of a patch.
    const input = command ?? (kind === 'mcp_tool_call' ? JSON.stringify([item.tool, item.arguments]) : callId);
    const tool = command === undefined ? (asString(item.tool) ?? kind) : 'shell';
    const call = { callId, tool, signature: computeDigest(input), command };
    const taskId = waitKind === 'poll' && this.#taskIds.size === 1 ? [...this.#taskIds][0] : undefined;
    const callKind = waitKind ?? (command === undefined ? 'other' : 'shell');
    return [...backgroundEvents, { type: 'call-started', kind: callKind, ...call, taskId }];
  }

  #endCall(id: string, item: JsonRecord): TranscriptEvent[] {
    // At the end of a turn, 0.98 closes the items of commands that are still running, as completed with no exit code.
    if (item.exit_code === null && item.status === 'completed') return [];
    const exitCode = asNumber(item.exit_code);
    if (this.#taskIds.delete(id)) return [{ type: 'task-ended', taskId: id, status: toTaskEndStatus(exitCode) }];
    for (const other of this.#recentCommandIds) this.#overlappedCommandIds.add(other);
    this.#recentCommandIds.clear();
    this.#overlappedCommandIds.delete(id);
    this.#openCallIds.delete(id);
    const digest = (): string =>
      item.type === 'tool_call' ? id : JSON.stringify([exitCode, item.aggregated_output, item.result, item.error]);
    return [{ type: 'call-ended', callId: id, outcome: getItemOutcome(item), digest }];
  }

  /** Call when the model has continued, which implies that every open command is in the background. */
  #moveAllToBackground(): TranscriptEvent[] {
    return [...this.#moveToBackground(this.#overlappedCommandIds), ...this.#moveToBackground(this.#recentCommandIds)];
  }

  #moveToBackground(commands: Set<string>): TranscriptEvent[] {
    const events: TranscriptEvent[] = [];
    for (const id of commands) {
      commands.delete(id);
      this.#openCallIds.delete(id);
      this.#taskIds.add(id);
      events.push(
        { type: 'task-started', taskId: id, callId: id, kind: 'shell' },
        { type: 'call-ended', callId: id, outcome: 'ok', digest: () => id },
      );
    }
    return events;
  }

  /** Codex exits after one turn, and kills running commands without recording it. */
  #endTurn(ended: TranscriptEvent): TranscriptEvent[] {
    const events = [...this.#moveAllToBackground(), ended];
    for (const taskId of this.#taskIds) events.push({ type: 'task-ended', taskId, status: 'killed' });
    this.#taskIds.clear();
    this.#openCallIds.clear();
    this.#commandsById.clear();
    this.hasEnded = true;
    return events;
  }
}

function getItemOutcome({
  type,
  status,
  exit_code: exitCode,
  aggregated_output: output,
}: JsonRecord): CallEnded['outcome'] {
  // A command whose approval was refused never starts, so it fails with no exit code and no output.
  const isRefused = type === 'command_execution' && status === 'failed' && exitCode === null && output === '';
  if (status === 'declined' || isRefused || (exitCode && output === SANDBOX_DENIAL)) return 'denied';
  return exitCode || status === 'failed' ? 'error' : 'ok';
}
