// Adds up the losses of findings. Imports no session analysis, as a scan of cached results uses it.
import type { Finding, Loss } from '../core/findings.js';
import { isCostAtRisk, type SessionReport, type Verdict } from '../core/report.js';
import { getFindingVerdict } from './finding-kinds.js';
import { toIsoTime } from './rules/session-rule.js';

/** Call before the usage of `child`, a subagent with its own log, is added to the usage of `parent`. */
export function chargeSubagentUsage(parent: SessionReport, child: SessionReport): void {
  const finding = findAtRiskFinding(parent.findings, parent.verdict);
  const isWhollyAtRisk = (parent.lost.tokens ?? 0) >= parent.usage.tokens;
  const lastTurnStart = parent.turns.at(-1)?.startedAt;
  const isInLastTurn = lastTurnStart !== undefined && (child.startedAt ?? '') >= lastTurnStart;
  if (!finding || !(isWhollyAtRisk || isInLastTurn)) return;
  const { ms, tokens = 0, costUsd = 0 } = finding.lost ?? {};
  finding.lost = {
    ms,
    tokens: tokens + child.usage.tokens,
    costUsd: roundCostUsd(costUsd + (child.usage.costUsd ?? 0)),
  };
  Object.assign(parent, sumLosses(parent.findings));
}

export const findAtRiskFinding = (findings: readonly Finding[], verdict: Verdict): Finding | undefined =>
  isCostAtRisk(verdict)
    ? findings.find((finding) => !finding.resolved && getFindingVerdict(finding) === verdict)
    : undefined;

/** Merges overlapping spans, such as a `poll-spin` and the wait that it polls, so that time is counted once. */
export function sumLosses(findings: readonly Finding[]): Pick<SessionReport, 'lost' | 'deadTime'> {
  const spans = findings
    .flatMap(({ at, lost }) => (at && lost?.ms ? { from: Date.parse(at), to: Date.parse(at) + lost.ms } : []))
    .sort((a, b) => a.from - b.from);
  const merged: typeof spans = [];
  for (const span of spans) {
    const last = merged[merged.length - 1];
    if (last && span.from <= last.to) last.to = Math.max(last.to, span.to);
    else merged.push(span);
  }
  return {
    lost: {
      ms: merged.reduce((total, { from, to }) => total + to - from, 0) || undefined,
      tokens: sumLossMember(findings, 'tokens') || undefined,
      costUsd: roundCostUsd(sumLossMember(findings, 'costUsd')),
    },
    deadTime: merged.map(({ from, to }) => ({ from: toIsoTime(from) as string, to: toIsoTime(to) as string })),
  };
}

export const roundCostUsd = (amount: number): number | undefined => Math.round(amount * 1e6) / 1e6 || undefined;

export const sumLossMember = (findings: readonly Finding[], key: keyof Loss): number =>
  findings.reduce((total, { lost }) => total + (lost?.[key] ?? 0), 0);
