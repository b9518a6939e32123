import { RULE_IDS, type RuleId } from './findings.js';
import { UsageError } from './usage-error.js';

/** Throws a UsageError for an unknown id in `names`: a typo would silently leave its rule enabled. */
export function parseDisabledRules(names: readonly string[] = []): RuleId[] {
  return names.map((name) => {
    const id = RULE_IDS.find((ruleId) => ruleId === name);
    if (!id) throw new UsageError(`there is no rule "${name}"; \`stuckwatch explain\` lists them`);
    return id;
  });
}
