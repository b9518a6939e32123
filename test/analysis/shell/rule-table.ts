import { describe, expect, test } from 'vitest';
import { checkCommand } from '../../../src/analysis/rules/check-command.js';
import { mayHaveHazards } from '../../../src/analysis/shell/may-have-hazards.js';
import { parseCommand } from '../../../src/analysis/shell/parse-command.js';
import type { ShellRuleId } from '../../../src/core/findings.js';

interface InvalidCase {
  command: string;
  evidence?: string;
  fix?: string;
  /** `null` expects no replacement. */
  replacement?: string | null;
}

export function defineShellRuleTests(
  rule: ShellRuleId,
  { valid, invalid }: { valid: string[]; invalid: (string | InvalidCase)[] },
) {
  const findHazards = (command: string) => checkCommand(command).filter((hazard) => hazard.rule === rule);
  describe(rule, () => {
    test.each(valid)('passes %j', (command) => {
      expect(parseCommand(command).kind).toBe('parsed');
      expect(findHazards(command)).toEqual([]);
    });
    test.each(
      invalid.map((testCase): InvalidCase => (typeof testCase === 'string' ? { command: testCase } : testCase)),
    )('flags $command', ({ command, evidence, fix, replacement }) => {
      const hazards = findHazards(command);
      expect(hazards).toHaveLength(1);
      expect(mayHaveHazards(command)).toBe(true);
      if (evidence) expect(hazards[0]?.evidence).toBe(evidence);
      if (fix) expect(hazards[0]?.fix).toContain(fix);
      if (replacement !== undefined) expect(hazards[0]?.replacement ?? null).toBe(replacement);
    });
  });
}
