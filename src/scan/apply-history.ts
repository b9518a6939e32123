import { getFindingVerdict, isRepetitionFinding } from '../analysis/finding-kinds.js';
import { sumLosses } from '../analysis/loss-totals.js';
import type { Finding, RuleId } from '../core/findings.js';
import { getWorstVerdict, type SessionReport } from '../core/report.js';
import { describeRun } from '../output/report/phrases.js';
import type { RunRecord, SessionRecord } from '../storage/history-record.js';
import { readHistory } from '../storage/read-history.js';

interface RecordedSession {
  run: RunRecord;
  session: SessionRecord;
}

const SESSION_ID_MEMBER = /"sessionId":\s*"([^"]*)"/g;

/** Replaces each report whose log ends inside a recorded run with one that includes what that run observed and did. */
export async function applyHistory(reports: SessionReport[], disable: readonly RuleId[]): Promise<SessionReport[]> {
  const sessionIds = new Set(reports.map(({ sessionId }) => sessionId));
  const { records } = await readHistory((json) =>
    json.matchAll(SESSION_ID_MEMBER).some(([, id]) => sessionIds.has(id as string)),
  );
  const recorded = records.flatMap((run) => run.sessions.map((session): RecordedSession => ({ run, session })));
  const recordedById = Map.groupBy(recorded, ({ session }) => `${session.agent}:${session.sessionId}`);
  return reports.map((report) => {
    const candidates = (report.sessionId !== null && recordedById.get(`${report.agent}:${report.sessionId}`)) || [];
    const match = findRecordedSession(report, candidates);
    return match && isApplicable(match, disable) ? mergeRecord(report, match, disable) : report;
  });
}

/** A session file is matched by the time of its last event. A copy of the stream may have no times, so by content. */
function findRecordedSession(
  { checkpoint }: SessionReport,
  candidates: RecordedSession[],
): RecordedSession | undefined {
  if (!checkpoint) return undefined;
  const at = Date.parse(checkpoint.at ?? '');
  return (
    candidates.find(({ run }) => Date.parse(run.startedAt) <= at && at <= Date.parse(run.updatedAt)) ??
    candidates.find(({ session }) => session.digest === checkpoint.digest)
  );
}

/** The agent may have outlived a wrapper that was killed, unless the wrapper had already ended the run. */
function isApplicable({ run, session }: RecordedSession, disable: readonly RuleId[]): boolean {
  const hasEnded = run.status === 'ended' || session.actions.at(-1)?.type === 'end-run';
  const restsOnDisabledRule = session.findings.some(
    (finding) => disable.includes(finding.rule) && !finding.resolved && getFindingVerdict(finding) === session.verdict,
  );
  return hasEnded && session.verdict !== 'unknown' && !restsOnDisabledRule;
}

function mergeRecord(report: SessionReport, recorded: RecordedSession, disable: readonly RuleId[]): SessionReport {
  const { run, session } = recorded;
  const { verdict, reason } = getRecordedVerdict(recorded);
  const addsEvidence =
    session.actions.length > 0 ||
    (verdict !== report.verdict &&
      (report.verdict === 'open' || getWorstVerdict([verdict, report.verdict]) === verdict));
  if (!addsEvidence) return report;
  const findings = mergeFindings(report, recorded, disable);
  return {
    ...report,
    ...sumLosses(findings),
    verdict,
    reason,
    findings,
    actions: session.actions,
    tasks: report.tasks.map((task) =>
      session.stoppedTaskIds.includes(task.id) ? { ...task, status: 'stopped' } : task,
    ),
    notices: [...report.notices, `The verdict comes from the recorded run: see \`stuckwatch history ${run.id}\`.`],
  };
}

/** A session that was unfinished when its run was ended cannot still be going on. */
function getRecordedVerdict({ run, session }: RecordedSession): Pick<SessionReport, 'verdict' | 'reason'> {
  const lastAction = session.actions.at(-1);
  if (session.verdict !== 'open') return session;
  if (lastAction?.type === 'end-run') return { verdict: 'failed', reason: lastAction.message };
  if (run.exitCode === 0) return session;
  return { verdict: 'failed', reason: `The run ended before the session had finished (${describeRun(run)}).` };
}

/** The record supplies the findings that decide a verdict. The log keeps its warnings and its earlier findings. */
function mergeFindings(
  report: SessionReport,
  { run, session }: RecordedSession,
  disable: readonly RuleId[],
): Finding[] {
  const isBeforeRun = ({ at = '' }: Finding): boolean => Date.parse(at) < Date.parse(run.startedAt);
  const fromRecord = session.findings
    .filter((finding) => getFindingVerdict(finding) !== undefined && !disable.includes(finding.rule))
    // The recorded line may refer to another copy of the session.
    .map((finding) => ({ ...finding, line: report.findings.find(({ key }) => key === finding.key)?.line }));
  // The run may have had lower limits than this scan, so that the log shows the same repetition as a warning.
  const hasRepetition = fromRecord.some(({ rule }) => rule === 'no-progress');
  const fromLog = report.findings.flatMap((finding): Finding[] => {
    if (fromRecord.some(({ key }) => key === finding.key)) return [];
    if (getFindingVerdict(finding) !== undefined) return isBeforeRun(finding) ? [{ ...finding, resolved: true }] : [];
    return hasRepetition && isRepetitionFinding(finding) && !isBeforeRun(finding) ? [] : [finding];
  });
  return [...fromRecord, ...fromLog];
}
