import { roundCostUsd, sumLosses } from '../analysis/loss-totals.js';
import { chargeLosses } from '../analysis/losses.js';
import { toIsoTime } from '../analysis/rules/session-rule.js';
import { getTaskBound } from '../analysis/session/operations.js';
import type { Session, Task, Turn } from '../analysis/session/state.js';
import { classifyTurnEnd, getFinalTurnEnd, getLastTurn } from '../analysis/session/turns.js';
import type { Tracker } from '../analysis/tracker.js';
import type { Finding } from '../core/findings.js';
import type { SessionReport, TaskReport, TurnReport } from '../core/report.js';
import { maskDeep, maskSecrets } from '../output/masking/safe-text.js';

const MAX_EXCERPT_LENGTH = 4000;

export interface InputSummary {
  file: string;
  skippedRecords: number;
  notices: string[];
}

/** Reports the session as of its last rule evaluation, with secrets masked. */
export function createSessionReport(tracker: Tracker, input: InputSummary): SessionReport {
  const { session, checkpoint } = tracker;
  const { verdict, reason } = tracker.getVerdict();
  const findings = chargeLosses(session, tracker.getFindings(), verdict).map((finding) =>
    toPublicFinding(session, finding),
  );
  const turn = getLastTurn(session);
  const { total, estimated } = session.usage;
  const unobservableCount = [...session.liveTasks].filter(
    (task) => task.endUnobservable && task.kind !== 'wakeup',
  ).length;
  const { lost, deadTime } = sumLosses(findings);
  // No spread: V8 builds a large object slowly from one, and a scan may create thousands.
  return {
    file: input.file,
    sessionId: session.id ?? null,
    agent: verdict === 'unknown' && !session.isEndUnreadable ? null : session.agent.name,
    verdict,
    reason: toMaskedExcerpt(reason),
    agentVersion: maskDeep(session.version),
    model: maskDeep(session.model),
    startedAt: toIsoTime(session.startedAt),
    endedAt: toIsoTime(session.now),
    finalMessage:
      turn?.text === undefined
        ? undefined
        : {
            text: toMaskedExcerpt(turn.text),
            passive: getFinalTurnEnd(session)?.passive ?? false,
            line: turn.textLine,
          },
    error: turn?.end?.error && { kind: turn.end.error.kind, message: toMaskedExcerpt(turn.end.error.message) },
    actions: maskDeep(session.actions),
    usage: {
      tokens: total.tokens,
      costUsd: roundCostUsd(total.costUsd),
      estimated: (estimated && total.costUsd > 0) || undefined,
    },
    lost,
    deadTime,
    skippedRecords: input.skippedRecords,
    notices:
      unobservableCount === 0
        ? input.notices
        : [...input.notices, `This format does not show whether ${unobservableCount} of the tasks ended.`],
    turns: session.turns.map((item) => toTurnReport(item, item === turn)),
    tasks: [...session.tasks.values()].map(toTaskReport),
    findings,
    checkpoint: checkpoint && { digest: checkpoint.hash.toString(16), at: toIsoTime(checkpoint.at) },
  };
}

export const createUnknownReport = (input: InputSummary): SessionReport => ({
  file: input.file,
  sessionId: null,
  agent: null,
  verdict: 'unknown',
  reason: 'No agent events were recognised.',
  turns: [],
  tasks: [],
  findings: [],
  actions: [],
  usage: { tokens: 0 },
  lost: {},
  deadTime: [],
  skippedRecords: input.skippedRecords,
  notices: input.notices,
});

/** The reports of one input in which an agent was recognised, or else one `unknown` report for the whole input. */
export function selectKnownReports(reports: SessionReport[], input: InputSummary): SessionReport[] {
  const known = reports.filter(({ agent }) => agent !== null);
  return known.length > 0 ? known : [createUnknownReport(input)];
}

/** Copies `finding` for output: masked, truncated, and with `taskId` if its call moved to the background. */
export function toPublicFinding(session: Session, finding: Finding): Finding {
  const task =
    finding.callId === undefined
      ? undefined
      : [...session.tasks.values()].find(({ callId }) => callId === finding.callId);
  const { message, evidence, fix, command, replacement, lost } = finding;
  return {
    ...finding,
    ...(task && { taskId: task.id, callId: undefined }),
    message: toMaskedExcerpt(message),
    evidence: evidence.map(toMaskedExcerpt),
    fix: toMaskedExcerpt(fix),
    command: command && toMaskedExcerpt(command),
    // A truncated command is not a valid replacement.
    replacement: replacement && replacement.length <= MAX_EXCERPT_LENGTH ? maskSecrets(replacement) : undefined,
    lost: lost && { ...lost, costUsd: roundCostUsd(lost.costUsd ?? 0) },
  };
}

export const toTaskReport = (task: Task): TaskReport => ({
  id: task.id,
  kind: task.kind,
  status: task.end?.status ?? (task.endUnobservable ? 'unknown' : 'running'),
  bound: getTaskBound(task),
  command: task.command && toMaskedExcerpt(task.command),
  description: task.description && toMaskedExcerpt(task.description),
  line: task.line,
  startedAt: toIsoTime(task.at),
  endedAt: toIsoTime(task.end?.at),
});

function toTurnReport(turn: Turn, isLast: boolean): TurnReport {
  const { end } = turn;
  const isWaiting = (): boolean =>
    (isLast || (end?.liveTasks.length ?? 0) > 0) && classifyTurnEnd(turn)?.passive === true;
  const ending = !end
    ? 'open'
    : end.interrupted
      ? 'interrupted'
      : end.error
        ? 'failed'
        : isWaiting()
          ? 'waiting'
          : 'finished';
  return { line: turn.line, startedAt: toIsoTime(turn.at), endedAt: toIsoTime(end?.at), ending };
}

/** Masks before truncating, because a truncated secret no longer matches its pattern. */
function toMaskedExcerpt(text: string): string {
  const masked = maskSecrets(text);
  const halfLength = MAX_EXCERPT_LENGTH / 2;
  return masked.length <= MAX_EXCERPT_LENGTH
    ? masked
    : `${masked.slice(0, halfLength)}…${masked.slice(-halfLength)}`.toWellFormed();
}
