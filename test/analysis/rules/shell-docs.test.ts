import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { analyzeCommand } from '../../../src/analysis/rules/check-command.js';
import { SHELL_RULE_IDS } from '../../../src/core/findings.js';
import { ROOT } from '../../support/cli.js';
import { getViolatedRules } from '../shell/cases.js';

describe.each(SHELL_RULE_IDS)('the page of %s', (rule) => {
  const page = readFileSync(join(ROOT, 'docs/rules', `${rule}.md`), 'utf8');
  const getExamples = (label: string) =>
    [...page.matchAll(new RegExp(`^\`\`\`sh ${label}\n(.*?)^\`\`\``, 'gms'))].map(([, text]) => text as string);

  test('has examples of both kinds, and none unmarked', () => {
    expect(getExamples('flagged')).not.toEqual([]);
    expect(getExamples('fine')).not.toEqual([]);
    expect(page).not.toMatch(/^```sh$/m);
  });

  test.each(getExamples('flagged'))('flags %j', (command) => {
    expect(getViolatedRules(command)).toContain(rule);
  });

  test.each(getExamples('fine'))('finds nothing at all in %j', (command) => {
    expect(analyzeCommand(command)).toEqual({ hazards: [] });
  });
});
