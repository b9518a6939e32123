// The content of a report on several sessions, for all formats.
import type { Loss } from '../../core/findings.js';
import { isCostAtRisk, isProblemVerdict, type SessionReport, VERDICTS, type Verdict } from '../../core/report.js';
import { type Cause, rankCauses } from './causes.js';
import { mergeCopies } from './copies.js';
import { addLosses, getLossWeight } from './losses.js';
import { describeAmounts, formatCount, formatCountWithNoun, joinNonEmpty } from './phrases.js';
import { isHazard } from './triage.js';

/** A session with no problem verdict ranks among the problem sessions from this `getLossWeight`. */
const MIN_RANKED_LOSS_WEIGHT = 0.1;

export interface Overview {
  /** Such as `92 sessions (2 duplicate logs not counted)`. */
  title: string;
  /** Labels and values: usage, loss, and the part of the loss that is at risk. */
  totals: [label: string, text: string][];
  verdicts: { verdict: Verdict; count: number }[];
  causes: Cause[];
  /** The shell rules that matched, each with its number of sessions. Empty if none did. */
  hazardSummary: string;
  /** Sessions with a problem verdict or a significant loss, by descending loss. */
  problemSessions: SessionReport[];
  /** Failed sessions that add nothing to the worst session of their cause. They are not in `problemSessions`. */
  repeatedFailures: { name: string; sessions: SessionReport[] }[];
  /** The unknown, then open, then clean sessions, each by descending loss. */
  otherSessions: SessionReport[];
}

export function createOverview(reports: readonly SessionReport[]): Overview {
  const { sessions, usage } = mergeCopies(reports);
  const copyCount = reports.length - sessions.length;
  const causes = rankCauses(sessions);
  const repeatedFailures = causes.flatMap(findRepeatedFailures);
  const repeatedSessions = new Set(repeatedFailures.flatMap((group) => group.sessions));
  const compareByLoss = (a: SessionReport, b: SessionReport): number => getLossWeight(b.lost) - getLossWeight(a.lost);
  const compareByVerdict = (a: SessionReport, b: SessionReport): number =>
    VERDICTS.indexOf(a.verdict) - VERDICTS.indexOf(b.verdict);
  const { problem = [], other = [] } = Object.groupBy(sessions, (session) => {
    if (repeatedSessions.has(session)) return 'repeated';
    return isProblemVerdict(session.verdict) || hasSignificantLoss(session) ? 'problem' : 'other';
  });
  const byVerdict = Map.groupBy(sessions, ({ verdict }) => verdict);
  return {
    title:
      formatCountWithNoun(sessions.length, 'session') +
      (copyCount > 0 ? ` (${formatCountWithNoun(copyCount, 'duplicate log')} not counted)` : ''),
    totals: describeTotals(sessions, usage),
    verdicts: VERDICTS.map((verdict) => ({ verdict, count: byVerdict.get(verdict)?.length ?? 0 })).filter(
      ({ count }) => count > 0,
    ),
    causes,
    hazardSummary: describeHazards(sessions),
    problemSessions: problem.sort((a, b) => compareByLoss(a, b) || compareByVerdict(a, b)),
    repeatedFailures,
    otherSessions: other.sort((a, b) => compareByVerdict(a, b) || compareByLoss(a, b)),
  };
}

const hasSignificantLoss = ({ lost }: SessionReport): boolean => getLossWeight(lost) >= MIN_RANKED_LOSS_WEIGHT;

function findRepeatedFailures({ name, occurrences }: Cause): Overview['repeatedFailures'] {
  const sessions = occurrences
    .slice(1)
    .filter(({ session, detail }) => session.verdict === 'failed' && detail && !hasSignificantLoss(session))
    .map(({ session }) => session);
  return sessions.length > 0 ? [{ name, sessions }] : [];
}

function describeTotals(sessions: SessionReport[], usage: SessionReport['usage']): Overview['totals'] {
  const lost = addLosses(sessions.map((session) => session.lost));
  const unfinished = sessions.filter(({ verdict }) => isCostAtRisk(verdict));
  const atRisk = describeAmounts({ ...addLosses(unfinished.map((session) => session.lost)), ms: 0 });
  const unpricedCount = sessions.filter((session) => session.usage.tokens > 0 && !session.usage.costUsd).length;
  const unpricedNote =
    usage.costUsd && unpricedCount && `(no price for ${formatCountWithNoun(unpricedCount, 'session')})`;
  const totals: Overview['totals'] = [
    ['spent', joinNonEmpty([describeAmounts(usage, usage.estimated === true), unpricedNote], ' ')],
    ['lost', joinNonEmpty([describeAmounts(lost) || 'nothing measured', describeShare(lost, usage)], ' ')],
    ['at risk', atRisk && `${atRisk} of that, in ${formatCountWithNoun(unfinished.length, 'unfinished session')}`],
  ];
  return totals.filter(([, text]) => text !== '');
}

function describeShare(lost: Required<Loss>, usage: SessionReport['usage']): string {
  const [share, noun] =
    lost.costUsd && usage.costUsd ? [lost.costUsd / usage.costUsd, 'cost'] : [lost.tokens / usage.tokens, 'tokens'];
  if (!(share > 0)) return '';
  return `(${share < 0.01 ? 'under 1' : Math.min(100, Math.round(share * 100))}% of the ${noun})`;
}

function describeHazards(sessions: SessionReport[]): string {
  const rules = sessions.flatMap(({ findings }) => [...new Set(findings.filter(isHazard).map(({ rule }) => rule))]);
  return [...Map.groupBy(rules, (rule) => rule)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(
      ([rule, { length }], index) =>
        `${rule} in ${index ? formatCount(length) : formatCountWithNoun(length, 'session')}`,
    )
    .join(', ');
}
