import type { CallEnded, CallStarted, TaskStarted, TranscriptEvent } from '../../core/events.js';
import {
  asArray,
  asLazyValue,
  asNumber,
  asRecord,
  asString,
  type JsonRecord,
  type LazyValue,
} from '../../core/json.js';
import { toTaskEndStatus } from './notifications.js';
import { POLL_TOOLS, STOP_TOOLS } from './tool-calls.js';

/** The id of a session's one pending wake-up. */
const WAKEUP_TASK_ID = 'wakeup';

const NON_TASK_TOOLS = new Set<unknown>(['Read', 'Grep', 'Glob', 'Edit', 'MultiEdit', 'Write', 'TodoWrite']);

// Anchored, because a command's own output can quote any of these.
const MOVED_TO_BACKGROUND = /^Command (?:running in|[^\n]{0,120}?) ?(?:the )?background(?:ed)?[^\n:]{0,30}ID: ([\w-]+)/;
const MONITOR_STARTED = /^Monitor started \(task ([\w-]+)/;
const AGENT_LAUNCHED = /^Async agent launched[^\n]*\s+agentId: ([\w-]+)/;
const WORKFLOW_LAUNCHED = /^Workflow launched in background\. Task ID: ([\w-]+)/;
const SKILL_LAUNCHED = /^Skill "([^"\n]{1,200})" launched \(forked execution, running in the background/;
const TEAMMATE_SPAWNED = /^Spawned successfully\.[^\n]*\s+agent_id: (\S+)/;
const SCHEDULED = /^Scheduled (?:recurring job|one-shot task) ([\w-]+)/;
/** A hosted session uses these tools to be resumed by an external event. */
const SUBSCRIPTION_TOOL = /__(subscribe_pr_activity|send_later|watch_url)$/;
const AGENT_RESUMED = /^\W*(?:\w+\W+){0,4}Agent \W*([\w-]+).{0,200}resumed (?:it|from transcript) in the background/s;
const MCP_CALL_MOVED = /^MCP tool [^\n]{0,300}? moved to the background as task ([\w-]+)/;
const OUTPUT_FILE = /written to: (.{1,1000}?\.output)\b/;
const TIMED_OUT = /^(?:Exit code \d+\s+)?Command timed out/;
const NOT_RUNNING =
  /^(?:<tool_use_error>)?(?:No (?:task|shell) found|No scheduled job|(?:Task|Shell) \S+ is not running)/;

export function extractText(content: unknown): string {
  if (typeof content === 'string') return content;
  return asArray(content)
    .map((block) => asString(asRecord(block).text) ?? '')
    .join('\n');
}

export interface ToolResult {
  block: JsonRecord;
  /** The block's content, which is most of a log and is seldom read. */
  content: LazyValue;
  /** The structured result that the CLI writes beside the text, where it does. */
  detail: JsonRecord;
  /** Absent if the call's own record was lost. */
  call: CallStarted | undefined;
  at: number | undefined;
}

/** The task that a tool result starts, if any. */
export function readStartedTask(result: ToolResult): TaskStarted | undefined {
  const { block, content, detail, call } = result;
  if (block.is_error === true || NON_TASK_TOOLS.has(call?.tool)) return undefined;
  const ranInForeground =
    call?.tool === 'Bash' && detail.backgroundTaskId === undefined && !content.mayStartWith('Command');
  return ranInForeground ? undefined : readStart(result);
}

function readStart({ block, content, detail, call, at }: ToolResult): TaskStarted | undefined {
  const text = extractText(content.value());
  const tool = call?.tool;
  const createTask = (taskId: string, kind: TaskStarted['kind'], overrides?: Partial<TaskStarted>): TaskStarted => ({
    type: 'task-started',
    taskId,
    kind,
    callId: asString(block.tool_use_id),
    ...overrides,
  });
  // Structured results are more reliable. Text is the fallback, as for a subagent's calls.
  const matchText = (pattern: RegExp, ...tools: string[]): string | undefined =>
    tool === undefined || tools.includes(tool) ? pattern.exec(text)?.[1] : undefined;

  const backgroundId = matchText(MOVED_TO_BACKGROUND, 'Bash', 'PowerShell');
  const shellId =
    asString(detail.backgroundTaskId) ??
    (backgroundId && asString(asLazyValue(detail.stdout).value()) ? undefined : backgroundId);
  if (shellId !== undefined) {
    const outputFile = asString(detail.backgroundOutputPath) ?? OUTPUT_FILE.exec(text)?.[1];
    return createTask(shellId, 'shell', {
      outputFile,
      endUnobservable: detail.backgroundEndsWithFinalResponse === true,
    });
  }
  const monitorId = matchText(MONITOR_STARTED, 'Monitor') ?? (tool === 'Monitor' ? asString(detail.taskId) : undefined);
  if (monitorId !== undefined) {
    const persistent = detail.persistent === true || call?.selfLimiting === false;
    return createTask(monitorId, 'monitor', {
      deadlineMs: persistent ? undefined : (call?.timeoutMs ?? asNumber(detail.timeoutMs)),
    });
  }
  const launched = detail.status === 'async_launched' || detail.status === 'remote_launched';
  const skill = matchText(SKILL_LAUNCHED, 'Skill');
  const agentId =
    launched || skill !== undefined
      ? asString(detail.agentId ?? detail.taskId)
      : (matchText(AGENT_LAUNCHED, 'Agent', 'Task') ?? matchText(WORKFLOW_LAUNCHED, 'Workflow'));
  if (agentId !== undefined)
    return createTask(agentId, 'agent', { description: asString(detail.description ?? detail.summary) });
  if (tool === 'SendMessage') {
    // The message may call it by its name, but its output file has its id.
    const agentName = AGENT_RESUMED.exec(text)?.[1];
    const resumedId =
      asString(detail.resumedAgentId) ?? (agentName && (/([\w-]+)\.output\b/.exec(text)?.[1] ?? agentName));
    return resumedId === undefined ? undefined : createTask(resumedId, 'agent', { restarted: true });
  }
  const mcpTaskId = tool?.startsWith('mcp__') ? MCP_CALL_MOVED.exec(text)?.[1] : undefined;
  if (mcpTaskId !== undefined) return createTask(mcpTaskId, 'other', { description: tool });
  const subscription = tool?.startsWith('mcp__') ? SUBSCRIPTION_TOOL.exec(tool)?.[1] : undefined;
  if (subscription !== undefined) return createTask(subscription, 'monitor', { endUnobservable: true });
  const teammateId =
    detail.status === 'teammate_spawned'
      ? (asString(detail.agent_id ?? detail.teammate_id ?? detail.name) ?? 'teammate')
      : matchText(TEAMMATE_SPAWNED, 'Agent', 'Task');
  if (teammateId !== undefined) return createTask(teammateId, 'agent', { endUnobservable: true });
  if (tool === 'ScheduleWakeup' && detail.stopped !== true) {
    const dueAt = asNumber(detail.scheduledFor);
    const seconds = Number(/\(in (\d+)s\)/.exec(text)?.[1] ?? detail.clampedDelaySeconds);
    const deadlineMs = seconds ? seconds * 1000 : dueAt && at && dueAt - at;
    return deadlineMs
      ? createTask(WAKEUP_TASK_ID, 'wakeup', { deadlineMs, description: 'Scheduled wake-up', restarted: true })
      : undefined;
  }
  const scheduleId = tool === 'CronCreate' ? (asString(detail.id) ?? SCHEDULED.exec(text)?.[1]) : undefined;
  if (scheduleId === undefined) return undefined;
  const firesAt = detail.recurring === false ? asNumber(detail.nextFireAt) : undefined;
  const deadlineMs = firesAt && at && firesAt - at;
  return createTask(scheduleId, 'wakeup', {
    description: asString(detail.humanSchedule),
    deadlineMs,
    endUnobservable: !deadlineMs,
  });
}

/** The task whose end a tool result shows, if any. */
export function readEndedTask({ block, content, detail, call }: ToolResult): TranscriptEvent | undefined {
  const tool = call?.tool ?? '';
  if (tool === 'ScheduleWakeup' && detail.stopped === true)
    return { type: 'task-ended', taskId: WAKEUP_TASK_ID, status: 'stopped' };
  const polled = asRecord(detail.task);
  // The call may give a name where the result has the id.
  const taskId = asString(polled.task_id ?? detail.shellId ?? detail.shell_id ?? detail.task_id) ?? call?.taskId;
  const isStop = STOP_TOOLS.has(tool) || (!call && /^Successfully (stopped|killed)/.test(`${detail.message}`));
  if (taskId === undefined || (call && !isStop && !POLL_TOOLS.has(tool))) return undefined;
  const text = extractText(content.value());
  if (block.is_error === true)
    return NOT_RUNNING.test(text) ? { type: 'task-ended', taskId, status: 'ended' } : undefined;
  const status = isStop
    ? 'stopped'
    : toTaskEndStatus(polled.status ?? detail.status ?? /<status>(\w+)</.exec(text)?.[1]);
  return status && { type: 'task-ended', taskId, status };
}

export function readEndedCall({ block, content }: ToolResult, isDenied: boolean): TranscriptEvent {
  const getErrorOutcome = (): CallEnded['outcome'] =>
    isDenied ? 'denied' : TIMED_OUT.test(extractText(content.value())) ? 'timed-out' : 'error';
  return {
    type: 'call-ended',
    callId: asString(block.tool_use_id) ?? '',
    outcome: block.is_error === true ? getErrorOutcome() : 'ok',
    digest: () => computeResultDigest(content.value()),
  };
}

/** A subagent's final message. The block's content has the CLI's own notes around it. */
export const readSubagentReport = ({ detail }: ToolResult): string => extractText(asLazyValue(detail.content).value());

/** Two images have the same empty text, so non-string content is serialized in full. */
const computeResultDigest = (content: unknown): string =>
  (asString(content) ?? JSON.stringify(content) ?? '').replace(/<timestamp>[^<]*</g, '');
