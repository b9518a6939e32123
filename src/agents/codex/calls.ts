import type { CallStarted, TaskEndStatus, TranscriptEvent } from '../../core/events.js';
import { asNumber, asRecord, asString, type JsonRecord } from '../../core/json.js';
import { asText } from '../as-text.js';
import { computeDigest } from '../digest.js';
import { summarizeScript } from './code-mode.js';
import { unwrapCommand } from './command.js';
import { readToolOutput } from './tool-output.js';

type CallDetail = Pick<CallStarted, 'kind' | 'command' | 'taskId' | 'timeoutMs'>;

/** A call that may leave commands running. `commands` holds those that have not been seen to end or to yield. */
interface OriginCall {
  callId: string;
  commands: (string | undefined)[];
  taskId?: string;
}

const READ_ONLY_TOOLS = /^(?:update_plan|view_image|read_file|list_dir|grep_files|(?:list|read)_mcp_\w+|list_agents)$/;

/**
 * Tool calls in a session file. A command that outlives its call becomes a "command session", which maps to a task. In
 * code mode the call is a script, and only the CLI's session list reliably shows what it left running.
 */
export class CallTracker {
  /** Old files record a command's end only if the model polls it. */
  recordsCommandEnds = false;
  readonly #openCalls = new Map<string, { polledTaskId?: string | undefined; origin?: OriginCall | undefined }>();
  readonly #liveTaskIds = new Set<string>();
  /** Sessions that ended during the open calls, whose output may still list them as running. */
  readonly #recentlyEndedIds = new Set<string>();
  readonly #cells = new Map<string, OriginCall>();
  #lastOrigin: OriginCall | undefined;

  readCallStart(item: JsonRecord): TranscriptEvent[] {
    const callId = asString(item.call_id) ?? asString(item.id) ?? '';
    const tool = asString(item.name) ?? 'local_shell';
    const input = asString(item.arguments) ?? asString(item.input) ?? JSON.stringify(item.action ?? null);
    const [detail, origin] =
      item.type === 'custom_tool_call'
        ? this.#parseScriptCall(callId, tool, input)
        : this.#parseDirectCall(callId, tool, input);
    if (this.#openCalls.size === 0) this.#recentlyEndedIds.clear();
    this.#openCalls.set(callId, { polledTaskId: detail.taskId, origin });
    this.#lastOrigin = origin ?? this.#lastOrigin;
    const polled = detail.kind === 'poll' ? detail.taskId : undefined;
    return [{ type: 'call-started', callId, tool, signature: computeDigest(tool + input), ...detail, taskId: polled }];
  }

  readCallEnd(item: JsonRecord): TranscriptEvent[] {
    const callId = asString(item.call_id) ?? '';
    const { polledTaskId, origin } = this.#openCalls.get(callId) ?? {};
    this.#openCalls.delete(callId);
    const { outcome, digest, running, exitCode, unknownSession, cell } = readToolOutput(item.output);
    if (cell && origin) this.#cells.set(cell, origin);
    // A script that polls its own command until it exits may have printed every intermediate status.
    const started = exitCode === undefined || (origin?.commands.length ?? 0) > 1 ? running : [];
    const events = started.flatMap((id) => this.#startTask(id, origin));
    events.push({ type: 'call-ended', callId, outcome, digest });
    if (polledTaskId && exitCode !== undefined) events.push(...this.#endTask(polledTaskId, toTaskEndStatus(exitCode)));
    if (polledTaskId && unknownSession) events.push(...this.#endTask(polledTaskId, 'ended'));
    return events;
  }

  /** Reads the CLI's record of a command's end, which the model may not receive. */
  readCommandEnd(execution: JsonRecord): TranscriptEvent[] {
    this.recordsCommandEnds = true;
    const id = asText(execution.process_id);
    this.#recentlyEndedIds.add(id);
    const command = unwrapCommand(execution.command);
    if (this.#liveTaskIds.has(id)) {
      const detail = { type: 'task-started', taskId: id, kind: 'shell', command, endUnobservable: false } as const;
      return [detail, ...this.#endTask(id, toTaskEndStatus(asNumber(execution.exit_code)))];
    }
    const pending = this.#lastOrigin?.commands ?? [];
    if (pending.includes(command)) pending.splice(pending.indexOf(command), 1);
    return [];
  }

  /** A change to the CLI's list of sessions, in which `null` removes one. */
  readSessionChanges(sessions: JsonRecord): TranscriptEvent[] {
    return Object.entries(sessions).flatMap(([id, session]) => {
      this.recordsCommandEnds = true;
      const { status } = asRecord(session);
      if (status === 'Running') return this.#startTask(id, this.#lastOrigin);
      return session === null || status !== undefined ? this.#endTask(id, 'ended') : [];
    });
  }

  /** A new process has none of the old one's calls or sessions. */
  reset(): void {
    for (const collection of [this.#openCalls, this.#liveTaskIds, this.#cells]) collection.clear();
    this.#lastOrigin = undefined;
  }

  #parseDirectCall(callId: string, tool: string, input: string): [CallDetail, OriginCall?] {
    const args = parseArguments(input);
    const waitMs = asNumber(args.yield_time_ms);
    switch (tool) {
      case 'exec_command': {
        // The call returns after `yield_time_ms` but the command continues, so that is not a timeout.
        const command = asString(args.cmd);
        return [
          { kind: 'shell', command },
          { callId, commands: [command] },
        ];
      }
      case 'shell':
      case 'local_shell':
      case 'container.exec':
      case 'shell_command': {
        const command = asString(args.command) ?? unwrapCommand(args.command);
        return [{ kind: 'shell', command, timeoutMs: asNumber(args.timeout_ms ?? args.timeout) }];
      }
      case 'write_stdin':
        return [{ kind: args.chars ? 'other' : 'poll', taskId: asText(args.session_id), timeoutMs: waitMs }];
      case 'wait': {
        const origin = this.#cells.get(asText(args.cell_id));
        if (!origin?.taskId || args.terminate) return [{ kind: 'other', timeoutMs: waitMs }, origin];
        return [{ kind: 'poll', taskId: origin.taskId, timeoutMs: waitMs }, origin];
      }
      case 'sleep':
        return [{ kind: 'sleep', timeoutMs: asNumber(args.duration_ms) }];
      default:
        return [{ kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other', timeoutMs: asNumber(args.timeout_ms) }];
    }
  }

  #parseScriptCall(callId: string, tool: string, source: string): [CallDetail, OriginCall?] {
    if (tool !== 'exec') return [{ kind: 'other' }];
    const { commands, polledTaskId, yieldMs } = summarizeScript(source);
    const origin = { callId, commands, taskId: polledTaskId };
    if (polledTaskId) return [{ kind: 'poll', taskId: polledTaskId, timeoutMs: yieldMs }, origin];
    return [commands.length === 0 ? { kind: 'other' } : { kind: 'shell', command: getSingleCommand(commands) }, origin];
  }

  #startTask(taskId: string, origin: OriginCall | undefined): TranscriptEvent[] {
    if (this.#liveTaskIds.has(taskId) || this.#recentlyEndedIds.has(taskId)) return [];
    this.#liveTaskIds.add(taskId);
    const command = getSingleCommand(origin?.commands ?? []);
    const task = {
      type: 'task-started',
      taskId,
      kind: 'shell',
      command,
      endUnobservable: !this.recordsCommandEnds,
    } as const;
    if (!origin || origin.taskId) return [task];
    origin.taskId = taskId;
    return [{ ...task, callId: origin.callId }];
  }

  #endTask(taskId: string, status: TaskEndStatus): TranscriptEvent[] {
    return this.#liveTaskIds.delete(taskId) ? [{ type: 'task-ended', taskId, status }] : [];
  }
}

/** Codex gives -1 to a command that it killed. */
export function toTaskEndStatus(exitCode: number | undefined): TaskEndStatus {
  if (exitCode === undefined) return 'ended';
  return exitCode === 0 ? 'completed' : exitCode === -1 ? 'killed' : 'failed';
}

const getSingleCommand = (commands: (string | undefined)[]): string | undefined =>
  commands.length === 1 ? commands[0] : undefined;

function parseArguments(text: string): JsonRecord {
  try {
    return asRecord(JSON.parse(text));
  } catch {
    // Models sometimes write invalid JSON, which Codex records and then rejects.
    return {};
  }
}
