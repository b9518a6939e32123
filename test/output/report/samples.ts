import type { Finding } from '../../../src/core/findings.js';
import type { Report, SessionReport, TaskReport } from '../../../src/core/report.js';

export const getTimeAtMinute = (minutes: number) => new Date(Date.UTC(2026, 4, 1, 22) + minutes * 60_000).toISOString();
export const WATCHER_COMMAND = 'until gh run view 42 --json status | grep -q completed; do sleep 20; done';

export const createReport = (...sessions: SessionReport[]): Report => ({ version: 1, sessions });

export const createFinding = (fields: Partial<Finding> = {}): Finding => ({
  key: 'stuck-watch:b1',
  rule: 'stuck-watch',
  severity: 'error',
  message: 'The turn ended on a watcher that has no bound.',
  evidence: ['The loop has no limit on time or count.'],
  fix: 'Put the loop under `timeout`.',
  replacement: `timeout 1800 sh -c '${WATCHER_COMMAND}'`,
  line: 57,
  at: getTimeAtMinute(40),
  taskId: 'b1',
  command: WATCHER_COMMAND,
  ...fields,
});

export const createTask = (fields: Partial<TaskReport> = {}): TaskReport => ({
  id: 'b1',
  kind: 'shell',
  status: 'running',
  bound: 'none',
  command: WATCHER_COMMAND,
  line: 51,
  startedAt: getTimeAtMinute(38),
  ...fields,
});

export const createCleanSession = (fields: Partial<SessionReport> = {}): SessionReport => ({
  file: 'day.jsonl',
  sessionId: `id-${fields.file ?? 'day.jsonl'}`,
  agent: 'claude',
  verdict: 'clean',
  reason: 'The last turn ended with nothing left.',
  startedAt: getTimeAtMinute(0),
  endedAt: getTimeAtMinute(10),
  finalMessage: { text: 'All done.', passive: false, line: 9 },
  turns: [{ line: 1, startedAt: getTimeAtMinute(0), endedAt: getTimeAtMinute(10), ending: 'finished' }],
  tasks: [],
  findings: [],
  actions: [],
  usage: { tokens: 1200 },
  lost: {},
  deadTime: [],
  skippedRecords: 0,
  notices: [],
  ...fields,
});

/** Forty minutes of work, then two hours of dead time. */
export const createStuckSession = (fields: Partial<SessionReport> = {}) =>
  createCleanSession({
    file: 'night.jsonl',
    verdict: 'stuck',
    reason: 'The agent waits for a task that has no bound.',
    endedAt: getTimeAtMinute(160),
    finalMessage: { text: "I'll be notified when CI is done.", passive: true, line: 56 },
    turns: [{ line: 1, startedAt: getTimeAtMinute(0), endedAt: getTimeAtMinute(40), ending: 'waiting' }],
    tasks: [
      createTask({
        id: 'b0',
        status: 'completed',
        bound: 'work',
        command: 'npm test',
        line: 20,
        startedAt: getTimeAtMinute(12),
        endedAt: getTimeAtMinute(19),
      }),
      createTask(),
    ],
    findings: [createFinding()],
    usage: { tokens: 9_400_000, costUsd: 12.87 },
    lost: { ms: 120 * 60_000, tokens: 1_200_000, costUsd: 3.2 },
    deadTime: [{ from: getTimeAtMinute(40), to: getTimeAtMinute(160) }],
    ...fields,
  });

export const removeTimestamps = (session: SessionReport): SessionReport => ({
  ...JSON.parse(JSON.stringify(session, (key, value) => (/^(at|startedAt|endedAt)$/.test(key) ? undefined : value))),
  lost: {},
  deadTime: [],
});

export const createManyTaskSession = () =>
  createStuckSession({
    tasks: [
      ...Array.from({ length: 199 }, (_, n) =>
        createTask({
          id: `t${n}`,
          status: 'completed',
          bound: 'work',
          command: `make part-${n}`,
          startedAt: getTimeAtMinute(n / 6),
          endedAt: getTimeAtMinute(n / 6 + (n % 7)),
        }),
      ),
      createTask(),
    ],
  });

/** Every tenth session is stuck, and each loses more than the one before. */
export const createMultiSessionReport = (sessionCount: number) =>
  createReport(
    ...Array.from({ length: sessionCount }, (_, n) =>
      n % 10 === 0
        ? createStuckSession({ file: `stuck-${n}.jsonl`, lost: { ms: (n + 1) * 60_000, costUsd: n / 100 } })
        : createCleanSession({ file: `clean-${n}.jsonl` }),
    ),
  );

/** A report with `text` in every field that a transcript or a file name can fill. */
export function createReportWithText(text: string, sessions = 1): Report {
  const filledFinding = createFinding({
    message: text,
    evidence: [`${text} `],
    fix: text,
    replacement: text,
    taskId: text,
    command: text,
  });
  const session = createStuckSession({
    file: text,
    sessionId: text,
    agentVersion: text,
    model: text,
    reason: text,
    finalMessage: { text, passive: true },
    error: { kind: 'api', message: `${text}!` },
    tasks: [createTask({ id: text, command: text, description: text }), createTask({ id: `${text}2`, command: text })],
    findings: [filledFinding, { ...filledFinding, resolved: true }],
    actions: [{ type: 'stop-task', at: getTimeAtMinute(50), message: text }],
    notices: [text],
  });
  const run = {
    exitCode: 0,
    signal: null,
    attempts: 1,
    containment: 'markers' as const,
    jobs: [{ name: text, pid: 7 }],
  };
  return { ...createReport(...Array(sessions).fill(session)), run };
}
