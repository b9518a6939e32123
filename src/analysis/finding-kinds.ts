// Imports no analysis, as a scan of cached results uses it.
import type { Finding, RuleId } from '../core/findings.js';
import type { Verdict } from '../core/report.js';

const VERDICT_BY_RULE: Partial<Record<RuleId, Verdict>> = {
  'hopeless-wait': 'stuck',
  'stuck-watch': 'stuck',
  stalled: 'stuck',
  'no-progress': 'stuck',
  'abandoned-wait': 'abandoned',
  'needs-input': 'blocked',
  'orphaned-task': 'leftovers',
  'orphaned-process': 'leftovers',
};

export function getFindingVerdict({ rule, severity }: Pick<Finding, 'rule' | 'severity'>): Verdict | undefined {
  // A stall that is only a warning is an agent that has outlived its finished job.
  if (rule === 'stalled' && severity === 'warning') return 'leftovers';
  return rule === 'no-progress' && severity === 'warning' ? undefined : VERDICT_BY_RULE[rule];
}

const REPETITION_RULE_IDS = ['poll-spin', 'repeated-call', 'no-progress'] as const;
export type WarningRule = (typeof REPETITION_RULE_IDS)[number];

export const isRepetitionFinding = ({ rule }: Finding): boolean => REPETITION_RULE_IDS.some((id) => id === rule);
