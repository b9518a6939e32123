import { appendFileSync, mkdirSync, utimesSync } from 'node:fs';
import { dirname } from 'node:path';
import { startCli, waitUntil } from '../support/cli.js';

export const LOOP = 'until [ -e ci.done ]; do sleep 1; done';
export const [MINUTE, DAY] = [60_000, 86_400_000];

/**
 * Builds Claude Code log lines: a session file's, timestamped `agoMs` ago, or without `agoMs` a stream's, with no
 * timestamps.
 */
export function createClaudeLogBuilder(
  sessionId,
  { agoMs = undefined as number | undefined, entrypoint = 'sdk-cli' } = {},
) {
  const createRecord = (record) => {
    const timestamp = new Date(Date.now() - (agoMs ?? 0)).toISOString();
    const file = { sessionId, timestamp, isSidechain: false, version: '2.1.358', entrypoint, cwd: '/srv/app' };
    return `${JSON.stringify({ ...record, ...(agoMs === undefined ? { session_id: sessionId } : file) })}\n`;
  };
  const createAssistantRecord = (block, stop_reason) =>
    createRecord({ type: 'assistant', message: { content: [block], stop_reason } });
  const createPrompt = () => createRecord({ type: 'user', message: { content: 'Do the job' } });
  const createReply = (text) => createAssistantRecord({ type: 'text', text }, 'end_turn');
  const createTaskStart = (id = 'b1', command = LOOP) =>
    createAssistantRecord(
      { type: 'tool_use', id: `call-${id}`, name: 'Bash', input: { command, run_in_background: true } },
      'tool_use',
    ) +
    createRecord({
      type: 'user',
      message: { content: [{ type: 'tool_result', tool_use_id: `call-${id}`, content: 'Running' }] },
      toolUseResult: { backgroundTaskId: id },
    });
  const createWaitReply = () => createReply("I'll wait for it to finish.");
  const createTaskEnd = (id = 'b1') =>
    createRecord({
      type: 'user',
      message: { content: `<task-notification><task-id>${id}</task-id><status>completed</status></task-notification>` },
    });
  const createStuckSession = (id?: string, command?: string) =>
    createPrompt() + createTaskStart(id, command) + createWaitReply();
  return {
    createRecord,
    createPrompt,
    createReply,
    createTaskStart,
    createWaitReply,
    createTaskEnd,
    createStuckSession,
    createCleanSession: () => createPrompt() + createReply('All done.'),
  };
}

export function appendToLog(path, text, modifiedAgoMs = 0) {
  mkdirSync(dirname(path), { recursive: true });
  appendFileSync(path, text);
  const time = new Date(Date.now() - modifiedAgoMs);
  if (modifiedAgoMs) utimesSync(path, time, time);
}

/** Starts `stuckwatch watch --format ndjson`, and resolves after its initial scan. */
export async function startWatch(context, args: string[], options = {}) {
  const { child, output, done } = startCli(['watch', '--format', 'ndjson', ...args], options);
  context.onTestFinished(() => void child.kill('SIGKILL'));
  await waitUntil(() => output.stderr.includes('watching') || child.exitCode !== null);
  const getEvents = () =>
    output.stdout
      .split('\n')
      .slice(0, -1)
      .map((line) => JSON.parse(line));
  const metricsUrl = /metrics are at (\S+)/.exec(output.stderr)?.[1] as string;
  return {
    child,
    output,
    done,
    getEvents,
    metricsUrl,
    fetchMetric: async (series) => parseMetric(await (await fetch(metricsUrl)).text(), series),
    /** Waits for an event with these fields. */
    waitForEvent: (fields) =>
      waitUntil(() =>
        getEvents().find((event) => Object.entries(fields).every(([key, value]) => event[key] === value)),
      ).catch((cause) =>
        Promise.reject(new Error(`No ${JSON.stringify(fields)} in:\n${output.stdout}${output.stderr}`, { cause })),
      ),
    /** Returns `SESSION RULE` for each finding other than `unbounded-loop`. */
    getAlerts: () =>
      getEvents()
        .filter(({ event, rule }) => event === 'finding' && rule !== 'unbounded-loop')
        .map(({ sessionId, rule }) => `${sessionId} ${rule}`)
        .sort(),
  };
}

export function parseMetric(text, series) {
  const line = text.split('\n').find((candidate) => candidate.startsWith(`stuckwatch_${series} `));
  return Number(line?.split(' ')[1]);
}
