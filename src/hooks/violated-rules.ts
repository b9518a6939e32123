import type { SessionReport } from '../core/report.js';
import { getLossWeight } from '../output/report/losses.js';
import { PROMPT_RULES, type PromptRule } from './prompt-rules.js';

/** Returns the prompt rules that `sessions` violated, sorted by loss and then by frequency. */
export function rankViolatedRules(sessions: readonly SessionReport[]): PromptRule[] {
  const findings = sessions.flatMap((session) => session.findings);
  return PROMPT_RULES.map((rule) => {
    const ruleFindings = findings.filter((finding) => rule.preventedRuleIds.includes(finding.rule));
    const weight = ruleFindings.reduce((total, { lost = {} }) => total + getLossWeight(lost), 0);
    const errorCount = ruleFindings.filter(({ severity }) => severity === 'error').length;
    return { rule, weight, errorCount, count: ruleFindings.length };
  })
    .filter(({ count }) => count > 0)
    .sort((a, b) => b.weight - a.weight || b.errorCount - a.errorCount || b.count - a.count)
    .map(({ rule }) => rule);
}
