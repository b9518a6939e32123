import { basename, dirname, resolve, sep } from 'node:path';
import { isRepetitionFinding } from '../analysis/finding-kinds.js';
import { chargeSubagentUsage, sumLosses } from '../analysis/loss-totals.js';
import { type Finding, SHELL_RULE_IDS } from '../core/findings.js';
import { isCostAtRisk, type SessionReport } from '../core/report.js';
import type { LogResult } from './read-sessions.js';

const MAX_LISTED_FILES = 5;

/** Returns the sessions of `logs`, with each subagent session merged into its parent if the parent is present. */
export function mergeSubagents(logs: readonly LogResult[]): SessionReport[] {
  const mainSessions = logs.flatMap(({ sessions, isSubagent }) => (isSubagent ? [] : sessions));
  const parents = Map.groupBy(mainSessions, ({ sessionId }) => sessionId);
  parents.delete(null);
  const mergedFiles = new Map<SessionReport, string[]>();
  const tryMerge = (child: SessionReport): boolean => {
    const path = resolve(child.file);
    const parent = parents.get(child.sessionId)?.findLast(({ file }) => path.startsWith(dirname(resolve(file)) + sep));
    if (!parent) return false;
    mergeIntoParent(parent, child);
    mergedFiles.getOrInsert(parent, []).push(child.file);
    return true;
  };
  const mergedSessions = logs.flatMap(({ sessions, isSubagent }) =>
    isSubagent ? sessions.filter((candidate) => !tryMerge(candidate)) : sessions,
  );
  for (const [parent, files] of mergedFiles) {
    const overflowText = files.length > MAX_LISTED_FILES ? ` and ${files.length - MAX_LISTED_FILES} more` : '';
    parent.notices = [
      ...parent.notices,
      `Includes the subagent work in ${files.slice(0, MAX_LISTED_FILES).join(', ')}${overflowText}.`,
    ];
  }
  return mergedSessions;
}

/** `parent` keeps its verdict, unless it is still blocked by a stuck `child`. */
function mergeIntoParent(parent: SessionReport, child: SessionReport): void {
  const isLatest = (child.endedAt ?? '') >= (parent.endedAt ?? '');
  const blocksParent = parent.verdict === 'open' && child.verdict === 'stuck' && isLatest;
  const isHazard = ({ rule }: Finding): boolean => SHELL_RULE_IDS.some((id) => id === rule);
  const findings = child.findings.filter((finding) => blocksParent || isHazard(finding));
  parent.findings.push(...findings.map((finding) => toParentFinding(child, finding)));
  if (!blocksParent) mergeRepetitions(parent, child);
  if (blocksParent) {
    const { verdict, endedAt, lost, deadTime } = child;
    Object.assign(parent, { verdict, endedAt, reason: `A subagent is stuck. ${child.reason}` });
    if (parent.lost.ms === undefined) Object.assign(parent, { lost, deadTime });
  }
  parent.skippedRecords += child.skippedRecords;
  // A cost that the CLI itself reported covers its subagents already.
  if (parent.usage.costUsd !== undefined && !parent.usage.estimated) return;
  chargeSubagentUsage(parent, child);
  parent.usage.tokens += child.usage.tokens;
  if (child.usage.costUsd === undefined) return;
  parent.usage.costUsd = Number(((parent.usage.costUsd ?? 0) + child.usage.costUsd).toFixed(6));
  parent.usage.estimated = true;
}

/** The repeats of a subagent that does not block `parent` are a loss, but decide no verdict. */
function mergeRepetitions(parent: SessionReport, child: SessionReport): void {
  const repetitions = child.findings.filter(isRepetitionFinding);
  if (repetitions.length === 0) return;
  for (const finding of repetitions) {
    parent.findings.push({
      ...toParentFinding(child, finding),
      key: `${finding.key}:${basename(child.file)}`,
      resolved: finding.severity === 'error' || finding.resolved,
      // The finding that puts a session's cost at risk already has all of its usage.
      lost: isCostAtRisk(parent.verdict) ? { ms: finding.lost?.ms } : finding.lost,
    });
  }
  Object.assign(parent, sumLosses(parent.findings));
}

function toParentFinding({ file }: SessionReport, { line, ...finding }: Finding): Finding {
  const location = `In a subagent: ${file}${line === undefined ? '' : `:${line}`}`;
  return { ...finding, evidence: [...finding.evidence, location] };
}
