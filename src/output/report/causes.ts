// Attributes the loss of each session to its causes, so that the losses of all causes add up to the total.
import type { AgentError } from '../../core/events.js';
import type { Finding, Loss } from '../../core/findings.js';
import { isProblemVerdict, type SessionReport } from '../../core/report.js';
import { addLosses, getLossWeight, LOSS_MEMBERS } from './losses.js';
import { isHazard } from './triage.js';

/** The part of one session's loss that has one cause. */
export interface Occurrence {
  /** A rule id, or the kind of a failure. */
  name: string;
  session: SessionReport;
  line?: number | undefined;
  /** For a failure, whose name does not identify the error. */
  detail?: string;
  fix: string;
  lost: Loss;
}

export interface Cause {
  name: string;
  lost: Loss;
  worst: Occurrence;
  /** One for each session, by descending loss. */
  occurrences: Occurrence[];
}

const FAILURES: Record<AgentError['kind'] | 'exit', Pick<Occurrence, 'name' | 'fix'>> = {
  auth: { name: 'authentication error', fix: 'Renew the API key or log in again where the agent runs.' },
  quota: {
    name: 'quota or rate limit',
    fix: 'Run fewer agents at once, or wait for the reset with `run --on-stuck restart --wait-for-quota 5h`.',
  },
  api: { name: 'API error', fix: 'Check the API and the network. `run --on-stuck restart` resumes the session.' },
  limit: { name: 'agent limit reached', fix: "Raise the agent's turn or budget limit, or give it a smaller task." },
  other: { name: 'agent error', fix: "Read the error at the end of the log, and the agent's stderr." },
  exit: {
    name: 'abnormal exit',
    fix: "Check the agent's stderr, and the timeout and memory limit of the harness that runs it.",
  },
};

/** By descending loss, then by descending number of sessions. */
export function rankCauses(sessions: readonly SessionReport[]): Cause[] {
  return [...Map.groupBy(sessions.flatMap(getOccurrences), ({ name }) => name)]
    .map(([name, group]) => {
      const occurrences = group.sort((a, b) => getLossWeight(b.lost) - getLossWeight(a.lost));
      const cause = { name, occurrences, worst: occurrences[0] as Occurrence };
      return {
        cause: { ...cause, lost: addLosses(occurrences.map(({ lost }) => lost)) },
        // Summed per session, as only some sessions have a price.
        weight: occurrences.reduce((total, { lost }) => total + getLossWeight(lost), 0),
      };
    })
    .sort((a, b) => b.weight - a.weight || b.cause.occurrences.length - a.cause.occurrences.length)
    .map(({ cause }) => cause);
}

/** The first occurrence is the cause of a problem verdict. It takes any loss that no finding accounts for. */
function getOccurrences(session: SessionReport): Occurrence[] {
  const { verdict, reason, error } = session;
  const decidesVerdict = (finding: Finding): boolean => !finding.resolved && reason.includes(finding.message);
  const getPriority = (finding: Finding): number =>
    Number(decidesVerdict(finding)) * 4 + Number(!finding.resolved) * 2 + Number(finding.severity === 'error');
  const findings = session.findings
    .filter((finding) => !isHazard(finding) && (!finding.resolved || getLossWeight(finding.lost ?? {}) > 0))
    .sort((a, b) => getPriority(b) - getPriority(a) || getLossWeight(b.lost ?? {}) - getLossWeight(a.lost ?? {}));
  const occurrences = [...Map.groupBy(findings, ({ rule }) => rule)].map(([name, group]): Occurrence => {
    const { line, fix } = group[0] as Finding;
    return { name, session, line, fix, lost: addLosses(group.map(({ lost }) => lost ?? {})) };
  });
  if (verdict === 'failed')
    occurrences.unshift({
      ...FAILURES[error?.kind ?? 'exit'],
      session,
      line: session.turns.at(-1)?.line,
      detail: error?.message ?? reason,
      lost: {},
    });
  else if (occurrences.length === 0 && isProblemVerdict(verdict))
    occurrences.push({ name: verdict, session, detail: reason, fix: 'Read the end of the log.', lost: {} });
  // Findings can overlap in time, so each gets at most what the earlier ones have left.
  for (const key of LOSS_MEMBERS) {
    let remainder = session.lost[key] ?? 0;
    for (const { lost } of occurrences) {
      lost[key] = Math.min(lost[key] ?? 0, remainder);
      remainder -= lost[key];
    }
    const firstLoss = occurrences[0]?.lost;
    if (firstLoss && remainder > 1e-6) firstLoss[key] = (firstLoss[key] ?? 0) + remainder;
  }
  return occurrences;
}
