import type { CallEnded, CallStarted, TranscriptEvent } from '../../core/events.js';
import { HOOK_DENIAL_MESSAGE } from '../../core/hook-denial.js';
import { asNumber, asRecord, asString } from '../../core/json.js';
import { asText } from '../as-text.js';
import { computeDigest } from '../digest.js';

const SHELL_TOOL = 'run_shell_command';
const READ_ONLY_TOOLS =
  /^(?:read_(?:many_files|file)|list_\w+|glob|grep_search|search_file_content|web_fetch|google_web_search|write_todos|update_topic)$/;
const BACKGROUNDED =
  /^(?:Command moved to background \(PID:|Command is running in background\. PID:|Background process started with PID) (\d+)/;
const EXITED = /^- \[PID (\d+)\] EXITED\b(.*)/gm;
/** The only failure text on stdout, present only if the command printed nothing. */
const STDOUT_FAILURE = /^Command (?:exited with code|terminated by signal|failed|(?:was )?cancelled by user)\b/;
/** The lines that follow the output in the result that the model receives. */
const MODEL_RESULT_FAILURE = /^(?:Exit Code: -?[1-9]|Signal: [1-9A-Z])/m;
/** A headless run has no shell or editing tool unless the user allows it, so those are reported as not found. */
const DENIAL =
  /^Tool (?:execution [^\n]{0,200}(?:denied by policy|requires user confirmation)|"(?:run_shell_command|write_file|replace)" not found)/;

/** Reads tool calls, which have the same format on stdout and in a session file. */
export class CallTracker {
  readonly #openCalls = new Map<string, CallStarted>();
  readonly #taskIds = new Set<string>();

  readCallStart(callId: string, tool: string, parameters: unknown): TranscriptEvent[] {
    const { description, ...input } = asRecord(parameters);
    const signature = computeDigest(JSON.stringify([tool, input]));
    const call: CallStarted = {
      type: 'call-started',
      callId,
      tool,
      kind: READ_ONLY_TOOLS.test(tool) ? 'read' : 'other',
      signature,
    };
    if (tool === SHELL_TOOL) {
      const background = input.is_background === true;
      Object.assign(call, {
        kind: 'shell',
        command: asString(input.command),
        description: asString(description),
        background,
      });
    } else if (tool === 'read_background_output') {
      Object.assign(call, { kind: 'poll', taskId: asText(input.pid), timeoutMs: asNumber(input.delay_ms) });
    }
    this.#openCalls.set(callId, call);
    return [call];
  }

  /** `failed` is the CLI's own status, by which a command succeeds whenever it could be started. */
  readCallEnd(callId: string, result: string, failed: boolean): TranscriptEvent[] {
    const call = this.#openCalls.get(callId);
    if (!call) return [];
    this.#openCalls.delete(callId);
    const text = result.replace(/^<untrusted_context[^>]*>\n/, '');
    const outcome = failed ? getErrorOutcome(text) : call.tool === SHELL_TOOL ? getShellOutcome(text) : 'ok';
    // The stream has the text that a tool displays, which may be empty whatever the model was given.
    const isOmitted = text === '' && call.tool !== SHELL_TOOL;
    const digest = (): string =>
      isOmitted ? callId : text.replace(/^(?:Process Group PGID|Background PIDs): .*$/gm, '');
    const ended: CallEnded = { type: 'call-ended', callId, outcome, digest };
    if (call.tool === 'list_background_processes') return [ended, ...this.#readExitedTasks(text)];
    const pid = call.tool === SHELL_TOOL ? BACKGROUNDED.exec(text)?.[1] : undefined;
    if (pid === undefined) return [ended];
    this.#taskIds.add(pid);
    // Nothing records its end, unless the model happens to list its jobs.
    return [
      { type: 'task-started', taskId: pid, kind: 'shell', callId, pid: Number(pid), endUnobservable: true },
      ended,
    ];
  }

  #readExitedTasks(list: string): TranscriptEvent[] {
    return [...list.matchAll(EXITED)].flatMap(([, taskId = '', rest = '']) => {
      if (!this.#taskIds.delete(taskId)) return [];
      const code = /\(Exit Code: (\d+)\)$/.exec(rest)?.[1];
      return {
        type: 'task-ended',
        taskId,
        status: code === undefined ? 'ended' : code === '0' ? 'completed' : 'failed',
      };
    });
  }
}

const getErrorOutcome = (text: string): CallEnded['outcome'] =>
  DENIAL.test(text) && !text.includes(HOOK_DENIAL_MESSAGE) ? 'denied' : 'error';

function getShellOutcome(text: string): CallEnded['outcome'] {
  if (text.startsWith('Command was automatically cancelled')) return 'timed-out';
  const isModelResult = /^(?:Output|Command): /.test(text);
  return STDOUT_FAILURE.test(text) || (isModelResult && MODEL_RESULT_FAILURE.test(text.slice(-200))) ? 'error' : 'ok';
}
