import { readFileSync } from 'node:fs';
import { parseDisabledRules } from '../../core/disabled-rules.js';
import { RULE_IDS, type RuleId } from '../../core/findings.js';
import type { Command } from '../command.js';
import { printResult } from '../job/print.js';

export const command: Command = {
  register(parser) {
    parser.command(
      'explain [rule]',
      "Show a rule's page; with no rule, list them",
      (builder) =>
        builder
          .positional('rule', { type: 'string', describe: 'The id that a finding gives' })
          .example('# Show what the rule detects, and how to fix it\n$0 explain unbounded-loop', ''),
      ({ rule }) => {
        const [id] = parseDisabledRules(rule === undefined ? [] : [rule]);
        printResult(id, {}, () => (id ? [readRulePage(id).trimEnd()] : RULE_IDS.map(formatRuleSummary)));
      },
    );
  },
};

const readRulePage = (id: RuleId): string => readFileSync(new URL(`../docs/rules/${id}.md`, import.meta.url), 'utf8');

/** Returns `id` and the first sentence of its page. */
function formatRuleSummary(id: RuleId): string {
  const paragraph = readRulePage(id)
    .split(/\r?\n\r?\n/)
    .find((block) => !block.startsWith('#'));
  const [sentence] = (paragraph ?? '').replace(/\s+/g, ' ').split(/(?<=\.) /);
  return `${id.padEnd(20)}${sentence}`;
}
